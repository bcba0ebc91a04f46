/** Where our agent keeps a thread's binaries in a server's store. An item's key is its path. */
export function assetsNamespace(thread: string): string[] {
  return ['assets', thread];
}

export interface StoredAsset {
  mimeType: string;
  base64: string;
}
