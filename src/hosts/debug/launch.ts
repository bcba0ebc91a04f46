/** What a `launch` request asks for, checked before anything runs. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../core/log/user-error.ts';
import type { LaunchArguments } from '../../core/protocol/debugger.ts';
import type { EarlierRun } from '../../runtime/debug/restart.ts';
import type { Launch } from '../../runtime/debug/run.ts';
import { findNamed } from '../../runtime/names.ts';
import { openStoreToRead } from '../../runtime/store/open-store.ts';
import { PROVIDERS } from '../../sources/proxy/providers.ts';

const WORDS = 'must be a list of the program and its arguments, such as ["python", "agent.py"]';

const launchArguments = z.object({
  command: z.array(z.string(WORDS), WORDS).refine(([program]) => Boolean(program), WORDS),
  cwd: z.string('must be a path').optional(),
  env: z.record(z.string(), z.string('must be a text').nullable(), 'must be an object').optional(),
  upstreams: z
    .partialRecord(z.enum(PROVIDERS), z.string('must be a URL'), `takes the names ${PROVIDERS.join(', ')}`)
    .optional(),
  transparent: z.boolean('must be true or false').optional(),
  hosts: z.array(z.string(), 'must be a list of hosts').optional(),
  stopOnEntry: z.literal([true, false, 'auto'], 'must be true, false or "auto"').optional(),
  scripted: z.boolean('must be true or false').optional(),
  restartFrom: z.object({ session: z.string(), call: z.int().positive() }, 'needs "session" and "call"').optional(),
  noDebug: z.boolean().optional(),
}) satisfies z.ZodType<Omit<LaunchArguments, 'upstreams'>>;

export function readLaunch(given: unknown) {
  const { data, error } = launchArguments.safeParse(given ?? {});
  const refuse = (message: string) => new UserError('invalid', message);
  if (!data) throw refuse(`"${error.issues[0]?.path.join('.')}" ${error.issues[0]?.message}.`);
  const { command, env = {}, upstreams = {}, transparent, hosts = [], scripted, ...rest } = data;
  const cwd = resolve(data.cwd ?? '.');
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw refuse(`"cwd" is no folder: ${cwd}`);
  const upstream = Object.keys(upstreams).length > 0 ? upstreams : undefined;
  if (transparent && upstream)
    throw refuse(
      '"transparent" sends each call where the program does, so it takes no "upstreams". To read another host, use "hosts".',
    );
  if (!transparent && hosts.length > 0) throw refuse('"hosts" needs "transparent". Without it, use "upstreams".');
  const launch: Launch = { command, cwd, env, upstream, transparent, host: transparent ? hosts : undefined, scripted };
  return { ...rest, launch };
}

/** A stored session is read as its answers are needed, so its store stays open as long as the adapter runs. */
export async function readEarlierRun(name: string, cwd: string, home: string): Promise<EarlierRun> {
  const store = openStoreToRead(home);
  const file = resolve(cwd, name);
  const isFile = statSync(file, { throwIfNoEntry: false }) !== undefined;
  const { path, session } = findNamed(isFile ? file : name, {
    sessions: () => store?.sessions.list() ?? [],
    logs: () => [],
  });
  if (store && session) {
    const log = { events: store.log.read(session.id, 0), readBlob: (hash: string) => store.blobs.get(hash) };
    return { session: session.id, log };
  }
  store?.dispose();
  const { importFile } = await import('../../sources/files/read-file.ts');
  return { session: name, log: await importFile(path ?? file) };
}
