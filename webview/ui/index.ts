export * from '../../src/core/text/format.ts';
export {
  Badge,
  Button,
  Dropdown,
  IconButton,
  LinkButton,
  TextField,
  type Tone,
} from './controls.tsx';
export { Icon } from './icon.tsx';
export { JsonView } from './json-view.tsx';
export { ACROSS, stepTo } from './keys.ts';
export { KINDS } from './kinds.ts';
export { Markdown } from './markdown.tsx';
export { mount } from './mount.tsx';
export { Busy, Empty, ErrorBoundary, Failed, Loaded, Note } from './states.tsx';
export { type Column, Table } from './table.tsx';
export { Tabs } from './tabs.tsx';
export { Facts, Stats, TextBlock } from './text-block.tsx';
export { useSize } from './use-size.ts';
export { Cell, type RowLook, VirtualList } from './virtual-list.tsx';
