/** The entry of `xray.js`. The editor's panel and the HTML page share this one bundle, so the package holds it once. */
import { editorHost } from '../bridge/editor-host.ts';
import { mount } from '../ui/index.ts';
import { Shell } from '../xray/shell.tsx';
import { Page } from './page.tsx';
import { PageHost } from './page-host.ts';

if (document.body.dataset.view === 'page') {
  const host = new PageHost();
  mount(<Page host={host} />, host);
} else {
  mount(<Shell />, editorHost());
}
