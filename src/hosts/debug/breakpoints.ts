/** The breakpoints that a client has set. They outlast a restart. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import { parseBreakpoint } from '../../core/debug/breakpoints.ts';
import { messageOf } from '../../core/log/user-error.ts';
import type { Breakpoint } from '../../runtime/debug/debugger.ts';

export const FILTERS = [
  { filter: 'error', label: 'Provider error', description: 'Stop before the program sees that a call has failed' },
  { filter: 'cache-miss', label: 'Cache miss', description: 'Stop at an answer whose bill shows a miss of the cache' },
  { filter: 'loop', label: 'Loop', description: 'Stop when a tool call has given the same result three times' },
] as const;

export function isFilter({ condition }: Breakpoint): boolean {
  return FILTERS.some(({ filter }) => filter === condition.type);
}

export class Breakpoints {
  all: Breakpoint[] = [];
  #lastId = 0;

  setFunctions(given: DebugProtocol.FunctionBreakpoint[]): DebugProtocol.Breakpoint[] {
    this.all = this.all.filter(isFilter);
    return given.map(({ name, condition, hitCondition }) =>
      this.#add(() => {
        if (condition || hitCondition) throw new Error('A breakpoint takes no condition and no hit count');
        return parseBreakpoint(String(name));
      }),
    );
  }

  setFilters(given: string[]): DebugProtocol.Breakpoint[] {
    this.all = this.all.filter((breakpoint) => !isFilter(breakpoint));
    return given.map((name) =>
      this.#add(() => {
        const type = FILTERS.find(({ filter }) => filter === name)?.filter;
        if (!type) throw new Error(`The filters are ${FILTERS.map(({ filter }) => filter).join(', ')}`);
        return { type };
      }),
    );
  }

  #add(read: () => Breakpoint['condition']): DebugProtocol.Breakpoint {
    const id = ++this.#lastId;
    try {
      this.all.push({ id, condition: read() });
      return { id, verified: true };
    } catch (error) {
      return { id, verified: false, reason: 'failed', message: messageOf(error) };
    }
  }
}
