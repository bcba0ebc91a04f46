import assert from 'node:assert/strict';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import * as vscode from 'vscode';

describe('the extension host', () => {
  it('activates the extension through its launcher', async () => {
    const extension = vscode.extensions.getExtension('agent-xray.agent-xray');
    assert.ok(extension);
    await extension.activate();
    assert.equal(extension.isActive, true);
  });

  it('has the SQLite and zstd that the store relies on', async () => {
    const { DatabaseSync } = await import('node:sqlite');
    const database = new DatabaseSync(':memory:');
    const row = database.prepare('select ? as packed').get(zstdCompressSync('text'));
    database.close();
    assert.equal(zstdDecompressSync(row?.packed as Uint8Array).toString(), 'text');
  });
});
