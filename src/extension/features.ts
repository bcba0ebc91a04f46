/** Everything that the extension adds to the editor. Each feature is one function over the shared `Extension`. */
import { registerDocuments } from './documents.ts';
import { registerRecordings } from './recordings.ts';
import { registerXrayPanel } from './xray-panel.ts';

export const features = [registerXrayPanel, registerRecordings, registerDocuments];
