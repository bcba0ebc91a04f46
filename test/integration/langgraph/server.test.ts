/** A dev server takes longer to start than its tests take to run, so these groups share one. */
import { useServerRig } from '../../support/server-rig.ts';
import { testConnection } from './server-connection.ts';
import { testDriving } from './server-driving.ts';
import { testRecording } from './server-recording.ts';
import { testReleased } from './server-released.ts';

describe('the real LangGraph dev server', () => {
  const rig = useServerRig();

  describe('what is recorded from it', () => testRecording(rig));
  describe('driving a graph on it', () => testDriving(rig));
  describe('after an upgrade', () => testReleased(rig));
  // Last, since it stops the server.
  describe('the connection to it', () => testConnection(rig));
});
