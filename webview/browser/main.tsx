import { editorHost } from '../bridge/editor-host.ts';
import { mount } from '../ui/index.ts';
import { BrowserPanel } from './panel.tsx';

mount(<BrowserPanel />, editorHost());
