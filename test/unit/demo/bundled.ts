import { readFileSync } from 'node:fs';
import { demoPath } from '../../../src/daemon/demos.ts';
import { decodeRecording } from '../../../src/log/recording.ts';

export function bundled(name = 'review') {
  return decodeRecording(readFileSync(demoPath(name)));
}
