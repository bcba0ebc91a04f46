import { editorHost } from '../bridge/editor-host.ts';
import { mount } from '../ui/index.ts';
import { Shell } from './shell.tsx';

mount(<Shell />, editorHost());
