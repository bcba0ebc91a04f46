/** Every format that can be imported. To add one, write its `FileReader` in this folder and list it here. */
import { toLatin1 } from '#bytes';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { isRecording } from '../../core/log/recording-format.ts';
import { decodeRecording } from '../../core/log/recording.ts';
import { UserError } from '../../core/log/user-error.ts';
import { AgentLog, findFormat } from '../logs/agent-log.ts';
import { writeSession } from '../logs/write-session.ts';
import { harReader } from './har.ts';
import { type FileReader, ImportedFile } from './imported-file.ts';
import { pageReader } from './page.ts';
import { traceReader } from './trace.ts';
import { cassetteReader } from './vcr.ts';

/** Each is asked in turn, and tells its own files by their content. */
export const READERS: FileReader[] = [
  { name: 'a recording', read: ({ text }) => (isRecording(text) ? decodeRecording(text) : undefined) },
  harReader,
  cassetteReader,
  {
    name: "a coding agent's log",
    read({ text, name }) {
      const format = findFormat(text);
      if (!format) return undefined;
      const log = new AgentLog(format);
      log.addFile([text]);
      return writeSession(log, { name, source: 'import' });
    },
  },
  traceReader,
  pageReader,
];

const LFS_POINTER = 'version https://git-lfs.github.com/';

/** `name` is the title, unless the file has its own. */
export function importBytes(bytes: Uint8Array, name: string, readers = READERS): MemoryLog {
  const file = new ImportedFile(bytes, name);
  if (file.text.length === 0) throw new UserError('invalid', 'It is empty.');
  for (const reader of readers) {
    const log = reader.read(file);
    if (log) return log;
  }
  if (toLatin1(file.text.subarray(0, LFS_POINTER.length)) === LFS_POINTER) {
    throw new UserError('invalid', 'It is a Git LFS pointer. Fetch the file itself with `git lfs pull`.');
  }
  const formats = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(readers.map((reader) => reader.name));
  throw file.problem ?? new UserError('invalid', `It is not ${formats}.`);
}
