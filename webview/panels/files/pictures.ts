import { useEffect, useMemo } from 'preact/hooks';
import type { FileRow } from '../../../src/core/views/files/queries.ts';
import { client } from '../../bridge/index.ts';

export type PictureUrl = (file: FileRow) => Promise<string>;

/** An SVG is only ever the source of an `<img>`, where it can run no script and load nothing. */
async function readPicture(sessionId: string, { path, hash, mimeType }: FileRow): Promise<Blob> {
  if (mimeType !== undefined) return new Blob([new Uint8Array(await client.readBlob(hash))], { type: mimeType });
  const { text } = await client.query('files.text', { sessionId, path, hash });
  return new Blob([text], { type: 'image/svg+xml' });
}

/** Gives each picture one `blob:` URL, which lasts as long as the component does. */
export function usePictures(sessionId: string): PictureUrl {
  const urls = useMemo(() => new Map<string, Promise<string>>(), [sessionId]);
  useEffect(
    () => () => {
      for (const url of urls.values()) url.then((made) => URL.revokeObjectURL(made)).catch(() => {});
    },
    [urls],
  );
  return (file) => {
    const url = urls.get(file.hash) ?? readPicture(sessionId, file).then((blob) => URL.createObjectURL(blob));
    urls.set(file.hash, url);
    url.catch(() => urls.delete(file.hash));
    return url;
  };
}
