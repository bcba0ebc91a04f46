import { editorHost } from '../bridge/editor-host.ts';
import { mount } from '../ui/index.ts';
import './chat.css';
import './entries.css';
import { Chat } from './chat.tsx';

mount(<Chat />, editorHost());
