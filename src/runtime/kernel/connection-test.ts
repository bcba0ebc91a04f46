import type { Connection } from '../../core/log/config.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { ActionResult } from '../../core/protocol/actions.ts';

type Verdict = ActionResult<'connection.test'>;

/** A connection, or as much of one as the set-up has so far. */
export type Server = Pick<Connection, 'api' | 'baseUrl'> & { model?: string };

const TIMEOUT_MS = 15_000;
const MAX_BODY_BYTES = 16 << 20;

function modelsRequest({ api, baseUrl }: Server, key?: string): { url: string; headers: Record<string, string> } {
  if (api !== 'anthropic-messages') {
    return { url: `${baseUrl}/models`, headers: key ? { authorization: `Bearer ${key}` } : {} };
  }
  const headers = { 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) };
  return { url: `${baseUrl}/v1/models?limit=1000`, headers };
}

/** Undefined for a body that is no list of models. */
async function readModels(response: Response): Promise<string[] | undefined> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of response.body ?? []) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  try {
    // Ollama with nothing pulled sends a null `data`, and some servers send the bare list.
    const body = JSON.parse(Buffer.concat(chunks).toString()) as
      | { id?: unknown }[]
      | { data: { id?: unknown }[] | null };
    const list = Array.isArray(body) ? body : body.data === null ? [] : body.data;
    return list.flatMap(({ id }) => (typeof id === 'string' ? [id] : [])).sort();
  } catch {
    return undefined;
  }
}

/** In our own words, since a server's may repeat the key. */
function explainStatus(status: number, { baseUrl }: Server, hasKey: boolean): string {
  if (status === 401 || status === 403) {
    return hasKey ? `${baseUrl} refused the key (${status}).` : `${baseUrl} needs a key (${status}).`;
  }
  if (status === 429) return `${baseUrl} is limiting requests, or the account has no credit (429).`;
  if (status === 404) return `${baseUrl} has no list of models (404). Check the path; for most servers it ends in /v1.`;
  if (status < 400) return `${baseUrl} redirects (${status}), and a key never follows. Use the URL that it leads to.`;
  return `${baseUrl} answered with status ${status}.`;
}

function explainFailure(error: unknown, { baseUrl }: Server): string {
  if (error instanceof Error && error.name === 'TimeoutError') {
    return `${baseUrl} did not answer within ${TIMEOUT_MS / 1000} seconds.`;
  }
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const reason = (cause as NodeJS.ErrnoException | undefined)?.code ?? messageOf(cause);
  return `Cannot reach ${baseUrl} (${reason}). Check the URL, and that the server is running.`;
}

/** Asks the server for its models, which costs nothing. */
export async function testConnection(
  connection: Server,
  key: string | undefined,
  send: typeof fetch,
): Promise<Verdict> {
  const failed = (message: string): Verdict => ({ ok: false, message, models: [] });
  const { url, headers } = modelsRequest(connection, key);
  try {
    const response = await send(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (!response.ok) {
      await response.body?.cancel();
      return failed(explainStatus(response.status, connection, key !== undefined));
    }
    const models = await readModels(response);
    if (!models) return failed(`${connection.baseUrl} answered, but not with a list of models. Check the path.`);
    if (connection.model === undefined) return { ok: true, message: 'Connected.', models };
    // Aliases often work without being listed, so this is no failure.
    const note = models.includes(connection.model) ? 'offers' : 'does not list';
    return { ok: true, message: `Connected. The server ${note} ${connection.model}.`, models };
  } catch (error) {
    return failed(explainFailure(error, connection));
  }
}
