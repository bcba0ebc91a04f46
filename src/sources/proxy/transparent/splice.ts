/** Joins the program's connection to the upstream's, so that it ends for the program as it would have without us. */
import type { Socket } from 'node:net';

type Written = (error?: Error | null) => void;

const RESETS = new Set(['ECONNRESET', 'EPIPE']);

/** `tcp` is the connection under `client`, where that is a secured one. */
export function splice(client: Socket, upstream: Socket, tcp = client): void {
  let refusal: Error | undefined;
  // A server may answer an upload early and hang up. Node would close on the failed write, with that answer unread.
  const sparing = (done: Written) => (error?: Error | null) => {
    if (error && upstream.readable) refusal = error;
    else done(error);
  };
  const [write, writeMany] = [upstream._write.bind(upstream), upstream._writev?.bind(upstream)];
  upstream._write = (bytes, encoding, done) => write(bytes, encoding, sparing(done));
  if (writeMany) upstream._writev = (parts, done) => writeMany(parts, sparing(done));

  function closeClient(): void {
    const { code = '' } = (upstream.errored ?? {}) as NodeJS.ErrnoException;
    if (!RESETS.has(code) || !client.writable) client.destroySoon();
    // An answer with no length would pass for a whole one on a clean close.
    else client.write('', () => client.destroyed || tcp.resetAndDestroy());
  }
  const closeUpstream = () => (refusal ? upstream.destroy() : upstream.destroySoon());

  client.on('close', closeUpstream).pipe(upstream);
  upstream.on('end', () => (refusal ? upstream.destroy(refusal) : client.end()));
  upstream.on('close', closeClient).pipe(client, { end: false });
  if (client.destroyed) closeUpstream();
  if (upstream.destroyed) closeClient();
  else if (upstream.readableEnded) client.end();
}
