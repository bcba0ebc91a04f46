import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/log/user-error.ts';
import type { Opened, OpenRequest } from '../../src/core/protocol/page.ts';
import { setFocus } from '../bridge/index.ts';
import type { PageHost } from './page-host.ts';

/** The readers' own limit, checked before the file is in memory. */
const MAX_FILE_MB = 512;

export interface Source {
  name: string;
  read(): Promise<Omit<OpenRequest, 'name'>> | Omit<OpenRequest, 'name'>;
}

export interface Problem {
  tone: 'error' | 'warning';
  text: string;
}

export function sourceOf(file: File): Source {
  return {
    name: file.name,
    async read() {
      if (file.size > MAX_FILE_MB * 2 ** 20) throw new Error(`It is larger than the limit of ${MAX_FILE_MB} MB.`);
      const buffer = await file.arrayBuffer().catch((cause: unknown) => {
        throw new Error('The browser could not read it. If it is a folder, choose the files in it.', { cause });
      });
      return { bytes: new Uint8Array(buffer) };
    },
  };
}

/** The files that were opened, one at a time, each as a session. `own` is the one that the page holds. */
export function useFiles(host: PageHost, own: Source | undefined) {
  const [sessions, setSessions] = useState<Opened[]>([]);
  const [reading, setReading] = useState(own?.name);
  const [problems, setProblems] = useState<Problem[]>([]);
  const queue = useRef(Promise.resolve<Opened | undefined>(undefined));

  async function openOne(source: Source, last: Opened | undefined): Promise<Opened | undefined> {
    const { name } = source;
    const report = (tone: Problem['tone'], text: string) => setProblems((known) => [...known, { tone, text }]);
    setReading(name);
    try {
      const opened = await host.open({ name, ...(await source.read()) });
      setSessions((known) => [...known, opened]);
      // Compare is then ready with the two latest.
      setFocus({ sessionId: opened.id, ...(last && { compared: [{ sessionId: opened.id }, { sessionId: last.id }] }) });
      if (source !== own && opened.warnings.length > 0) report('warning', `${name}: ${opened.warnings[0]}`);
      return opened;
    } catch (error) {
      report('error', `Cannot read ${name}. ${messageOf(error)}`);
      return last;
    } finally {
      setReading(undefined);
    }
  }

  function open(sources: Source[]): void {
    setProblems([]);
    for (const source of sources) queue.current = queue.current.then((last) => openOne(source, last));
  }

  useLayoutEffect(() => own && open([own]), []);
  return { sessions, reading, problems, open, dismiss: () => setProblems([]) };
}

/** Whether files are being held over the page. */
export function useDrop(onDrop: (files: File[]) => void): boolean {
  const [isOver, setOver] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = (type: 'dragover' | 'dragleave' | 'drop', handle: (event: DragEvent) => void) =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return;
          // Or the browser would leave the page for the file.
          event.preventDefault();
          handle(event);
        },
        listening,
      );
    on('dragover', () => setOver(true));
    on('dragleave', (event) => setOver(event.relatedTarget !== null));
    on('drop', (event) => {
      setOver(false);
      onDrop([...(event.dataTransfer?.files ?? [])]);
    });
    return () => listening.abort();
  }, []);
  return isOver;
}
