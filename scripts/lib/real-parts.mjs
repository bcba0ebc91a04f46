// What `npm run test:real` runs on: where each part lives in the cache folder, and how programs are kept quiet.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { cacheDir } from './locations.mjs';

export function realPath(...path) {
  return join(cacheDir(), 'real', ...path);
}

/** The name under which set-up imports the model into Ollama's store, `realPath('model')`. */
export const BASE_MODEL = 'base';

/** Switches off every program's telemetry, update check and look-up of cloud credentials. */
export const QUIET = {
  DO_NOT_TRACK: '1',
  OLLAMA_NO_CLOUD: '1',
  LLAMA_OFFLINE: '1',
  HF_HUB_OFFLINE: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
  LANGGRAPH_CLI_NO_ANALYTICS: '1',
  LANGGRAPH_NO_VERSION_CHECK: 'true',
  PHOENIX_TELEMETRY_ENABLED: 'false',
  PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
  NO_GCE_CHECK: 'true',
  METADATA_SERVER_DETECTION: 'none',
  OTEL_SDK_DISABLED: 'true',
  DD_TRACE_ENABLED: 'false',
  DD_INSTRUMENTATION_TELEMETRY_ENABLED: 'false',
};

/** A loopback port that is free now, for a program that cannot choose its own. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
