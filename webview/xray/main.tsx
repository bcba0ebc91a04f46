import { mount } from '../ui/index.ts';
import { Shell } from './shell.tsx';

mount(<Shell />);
