import { readFileSync } from 'node:fs';
import { decodeRecording } from '../../src/core/log/recording.ts';
import { demoPath } from '../../src/runtime/daemon/demos.ts';

export function bundled(name = 'review') {
  return decodeRecording(readFileSync(demoPath(name)));
}
