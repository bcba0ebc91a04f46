/**
 * Every version of every file in a log, on all branches. Text that the agent wrote stays in the graph update that
 * carried it, so the fold keeps a hash for each version and no content.
 */
import { z } from 'zod';
import { hashOf, toBytes } from '#bytes';
import { isPlainPath, type Sources } from '../../log/agent-state.ts';
import { type BlobRef, type LogEvent, MAIN_LANE } from '../../log/events.ts';
import { type Placed, placeOf } from '../../session/records.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';

/** `session` files belong to a branch. `bundled` skills and `memory` belong to none. */
export type Layer = 'session' | 'bundled' | 'memory';

export interface FileContent extends BlobRef {
  /** Set for a binary. */
  mimeType?: string;
  /** The graph update that holds the text. Without it, `hash` names a blob. */
  update?: BlobRef;
}

export interface FileVersion extends Placed {
  path: string;
  layer: Layer;
  /** Null for a deletion. */
  content: FileContent | null;
  /** The client that made it, where a person did. */
  by?: string;
  /** It was already so when a turn began. */
  found?: boolean;
}

const source = z.looseObject({
  id: z.string(),
  title: z.string(),
  authors: z.array(z.string()),
  url: z.string(),
  doi: z.string().optional(),
  status: z.enum(['seen', 'read']),
  quotes: z.array(z.string()),
});

/** A recording may come from anywhere, so a part that is not as the harness writes it is passed over. */
const updateSchema = z.object({
  files: z.record(z.string(), z.object({ content: z.string() }).nullable()).catch({}),
  sources: z.record(z.string(), source).catch({}),
});

function readUpdate(index: SessionIndex, blob: BlobRef): z.output<typeof updateSchema> {
  return updateSchema.safeParse(index.readJson(blob)).data ?? { files: {}, sources: {} };
}

export function textOfVersion(index: SessionIndex, { path, content }: FileVersion): string {
  if (!content) return '';
  return content.update ? (readUpdate(index, content.update).files[path]?.content ?? '') : index.readText(content);
}

export class FileLog extends Projection {
  /** In order of `seq`. A subagent's text is not here until it has handed it back. */
  readonly versions: FileVersion[] = [];
  /** What subagents wrote in their own copies of the state. */
  readonly drafts: FileVersion[] = [];
  readonly sources: { seq: number; branch: string; update: Sources }[] = [];
  private offered = new Map<string, BlobRef>();

  private add(event: LogEvent, version: Omit<FileVersion, keyof Placed> & { lane?: string }, list = this.versions) {
    if (isPlainPath(version.path)) list.push({ ...placeOf(event), ...version });
  }

  /** A subagent hands its files back in the main lane, but they are still its work. */
  private laneThatWrote(event: LogEvent, path: string, hash: string | undefined): string {
    const draft = this.drafts.findLast((other) => other.path === path && other.content?.hash === hash);
    return draft && draft.turn === event.turn ? draft.lane : MAIN_LANE;
  }

  private applyUpdate(event: LogEvent<'graph.update'>): void {
    if (!event.keys.includes('files') && !event.keys.includes('sources')) return;
    const { files, sources } = readUpdate(this.index, event.update);
    const { seq, branch, lane } = placeOf(event);
    for (const [path, file] of Object.entries(files)) {
      const content = file && {
        hash: hashOf(file.content),
        sizeBytes: toBytes(file.content).length,
        update: event.update,
      };
      if (lane !== MAIN_LANE) this.add(event, { path, content, layer: 'session' }, this.drafts);
      else this.add(event, { path, content, layer: 'session', lane: this.laneThatWrote(event, path, content?.hash) });
    }
    if (lane === MAIN_LANE && Object.keys(sources).length > 0) this.sources.push({ seq, branch, update: sources });
  }

  private applySkills(event: LogEvent<'skills.offered'>): void {
    const next = new Map(event.files.map(({ path, content }) => [path, content]));
    for (const path of new Set([...this.offered.keys(), ...next.keys()])) {
      const content = next.get(path) ?? null;
      if (content?.hash !== this.offered.get(path)?.hash)
        this.add(event, { path, content, layer: 'bundled', found: true });
    }
    this.offered = next;
  }

  apply(event: LogEvent): void {
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds change no file
    switch (event.kind) {
      case 'graph.update':
        return this.applyUpdate(event);
      case 'skills.offered':
        return this.applySkills(event);
      case 'files.edited':
        for (const change of event.changes) this.add(event, { ...change, layer: 'session', by: event.by });
        return;
      case 'asset.stored': {
        const { path, content, mimeType, by } = event;
        return this.add(event, { path, content: { ...content, mimeType }, layer: 'session', by });
      }
      case 'asset.removed':
        return this.add(event, { path: event.path, content: null, layer: 'session', by: event.by });
      case 'memory.changed': {
        const { path, content, by, found } = event;
        return this.add(event, { path, content, layer: 'memory', by, found });
      }
    }
  }
}
