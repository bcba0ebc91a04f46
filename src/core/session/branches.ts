import { FIRST_BRANCH, type LogEvent } from '../log/events.ts';

export interface BranchRecord {
  id: string;
  parent?: BranchRecord;
  /** The parent's events from this one on are not part of the branch. */
  forkSeq: number;
}

/** Where in a log's tree a thing lies. */
export type Position = { seq: number; branch?: string };

/** A rewind deletes nothing, so a log is a tree. This says which of its events lie on the path to a branch. */
export class Branches {
  readonly all = new Map<string, BranchRecord>([[FIRST_BRANCH, { id: FIRST_BRANCH, forkSeq: 0 }]]);
  current = FIRST_BRANCH;

  apply(event: LogEvent<'branch.created' | 'branch.selected'>): void {
    const id = event.branch ?? FIRST_BRANCH;
    if (event.kind === 'branch.created' && !this.all.has(id)) {
      this.all.set(id, { id, parent: this.all.get(event.parent), forkSeq: event.forkSeq });
    }
    if (this.all.has(id)) this.current = id;
  }

  includes(thing: Position, branchId = this.current): boolean {
    let beforeSeq = Infinity;
    for (let branch = this.all.get(branchId); branch; branch = branch.parent) {
      if (branch.id === (thing.branch ?? FIRST_BRANCH)) return thing.seq < beforeSeq;
      beforeSeq = Math.min(beforeSeq, branch.forkSeq);
    }
    return false;
  }
}
