/** Reads and writes of bytes by path, as the session's actions on text files and on binaries. */
import { isUtf8 } from 'node:buffer';
import { recognizePicture } from '../../../agent/papers/paper.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import { formatBytes } from '../../../core/text/format.ts';
import type { ListedFile } from './listings.ts';

/** The most that `files.edit` and `assets.edit` take. */
const MAX_TEXT_BYTES = 4_000_000;
const MAX_BINARY_BYTES = 36_000_000;

export function checkSize(path: string, sizeBytes: number, maxBytes = MAX_BINARY_BYTES): void {
  if (sizeBytes <= maxBytes) return;
  throw new UserError('invalid', `${path} is ${formatBytes(sizeBytes)}, and the most is ${formatBytes(maxBytes)}.`);
}

/** Undefined for text, which is all that the model can read. */
function binaryTypeOf(bytes: Buffer): string | undefined {
  if (bytes.subarray(0, 5).toString('latin1') === '%PDF-') return 'application/pdf';
  if (isUtf8(bytes) && !bytes.includes(0)) return undefined;
  return recognizePicture(bytes)?.mimeType ?? 'application/octet-stream';
}

export class Edits {
  private readonly client: Client;
  private readonly sessionId: string;

  constructor(client: Client, sessionId: string) {
    this.client = client;
    this.sessionId = sessionId;
  }

  async read({ path, hash, mimeType, text }: ListedFile): Promise<Uint8Array> {
    if (mimeType !== undefined) return this.client.readBlob(hash);
    return Buffer.from(text ?? (await this.client.query('files.text', { sessionId: this.sessionId, path, hash })).text);
  }

  /** `baseHash` is that of the text which the writer believes to be there. */
  async write(path: string, content: Uint8Array, existing: ListedFile | undefined, baseHash?: string): Promise<void> {
    const bytes = Buffer.from(content);
    const mimeType = binaryTypeOf(bytes) ?? existing?.mimeType;
    checkSize(path, bytes.length, mimeType === undefined ? MAX_TEXT_BYTES : MAX_BINARY_BYTES);
    const base = existing ? (baseHash ?? existing.hash) : null;
    if (mimeType === undefined) return this.editText([{ path, content: bytes.toString(), baseHash: base }]);
    // The Explorer makes an empty file first, and then fills it.
    if (existing?.mimeType === undefined && existing?.sizeBytes === 0) await this.remove([existing]);
    await this.editBinary(path, bytes, mimeType);
  }

  async remove(files: ListedFile[]): Promise<void> {
    await this.editText(files.filter(isText).map(({ path, hash }) => ({ path, content: null, baseHash: hash })));
    for (const file of files) if (!isText(file)) await this.editBinary(file.path, null);
  }

  /** Text moves in one action. A binary is copied before its original goes, so a failure halfway loses nothing. */
  async move(files: ListedFile[], newPath: (path: string) => string): Promise<void> {
    const binaries = files.filter((file) => !isText(file));
    for (const file of binaries) await this.editBinary(newPath(file.path), await this.read(file), file.mimeType);
    const changes = await Promise.all(
      files.filter(isText).map(async (file) => [
        { path: file.path, content: null, baseHash: file.hash },
        { path: newPath(file.path), content: Buffer.from(await this.read(file)).toString(), baseHash: null },
      ]),
    );
    await this.editText(changes.flat());
    await this.remove(binaries);
  }

  private async editText(changes: { path: string; content: string | null; baseHash: string | null }[]): Promise<void> {
    if (changes.length > 0) await this.client.act('files.edit', { sessionId: this.sessionId, changes });
  }

  private async editBinary(path: string, bytes: Uint8Array | null, mimeType?: string): Promise<void> {
    const base64 = bytes && Buffer.from(bytes).toString('base64');
    await this.client.act('assets.edit', { sessionId: this.sessionId, path, mimeType, base64 });
  }
}

export function isText(file: ListedFile): boolean {
  return file.mimeType === undefined;
}
