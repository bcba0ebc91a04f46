export { mount } from './mount.tsx';
export {
  Badge,
  Button,
  Checkbox,
  Dropdown,
  IconButton,
  LinkButton,
  TextArea,
  TextField,
  type Tone,
} from './controls.tsx';
export * from './format.ts';
export { Icon } from './icon.tsx';
export { JsonView } from './json-view.tsx';
export { Markdown } from './markdown.tsx';
export { Busy, Empty, ErrorBoundary, Failed, Loaded, Note } from './states.tsx';
