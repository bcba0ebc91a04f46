/** What Spend keeps of a whole session: its counts, and once it is taken apart, its tools' costs and its findings. */
import { chargesOf } from '../../accounting/bill/cost.ts';
import { type Lifetime, lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { unreadItemsOf } from '../../accounting/bill/unread.ts';
import { rowsOf } from '../../accounting/rows/rows.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { byWaste } from '../findings/finding.ts';
import { findingsOf } from '../findings/findings.ts';
import { dayOf } from '../../text/days.ts';
import { countedCall, type CountedCall, type Counts, type Digest, type ToolCost } from './sessions.ts';

/** A shorter one may be a counter, which another server has reached too. */
const DISTINCT_ID_CHARS = 16;
/** Gemini CLI joins the names with one underscore. */
const MCP_TOOL = /^mcp(?:__(.+?)__|_([^_]+)_)./;

/** A finding's own title has its figures in it. */
const TITLES: Record<string, string> = {
  'unused-schemas': 'Tool schemas were never called',
  'resent-results': 'Results were sent again and again',
  'duplicate-content': 'Rows repeated what the request already held',
  'repeated-requests': 'Requests were repeated after they had been answered',
  'repeated-tool-calls': 'Tool calls were repeated to no effect',
  'cut-output': 'Answers were cut off at the output limit',
  'full-window': 'The context window was nearly full',
  forgetting: 'The agent lost things that the user said',
};

/** In the order of the session's charges. */
function countedCalls(index: SessionIndex) {
  const names = new Map([...index.exchanges].map(([name, exchange]) => [exchange as object, name]));
  return chargesOf(index).map(({ exchange, model, usage, usd }) => {
    const { call, at, end } = exchange;
    const responseId = call?.reader.isAgentLog ? '' : (call?.response.id ?? '');
    const name = responseId.length >= DISTINCT_ID_CHARS ? responseId : call?.reader.keptIn && names.get(exchange);
    const id = name && name.length >= DISTINCT_ID_CHARS ? name : '';
    const counted = countedCall({
      id,
      at: end?.at ?? at,
      model,
      usage: call && usage,
      usd,
      kind: call ? undefined : 'image',
    });
    return { exchange, counted };
  });
}

export function countSession(index: SessionIndex, title: string): Counts {
  const all = countedCalls(index);
  const calls = all.flatMap(({ exchange, counted }) => (exchange.replayed ? [] : [counted]));
  const { project = '', agent, scripted } = index.created ?? {};
  return {
    title,
    project,
    agent,
    calls,
    unread: unreadItemsOf(index).length,
    replayed: all.length - calls.length,
    scripted,
  };
}

/** MCP tools go by their server. */
function toolGroupOf(toolName: string | undefined): string {
  const [, first, server = first] = MCP_TOOL.exec(toolName ?? '') ?? [];
  return server ? `mcp__${server}` : toolName || 'unknown';
}

/** Only `owned` calls count for the tools, since the others are another session's. */
export function digestSession(index: SessionIndex, owned: CountedCall[]): Digest {
  const times = new Map(owned.map(([key, at]) => [key, at]));
  const tools = new Map<string, ToolCost>();
  for (const { exchange, counted } of countedCalls(index)) {
    const { call } = exchange;
    const at = counted[0] === '' ? counted[1] : times.get(counted[0]);
    if (!call?.response.usage || exchange.replayed || at === undefined) continue;
    const [day, model] = [dayOf(at), counted[2]];
    const carried = new Set<ToolCost>();
    for (const { band, toolName, tokens, cached, written, usd } of rowsOf(index, call)) {
      if (band !== 'results') continue;
      const tool = toolGroupOf(toolName);
      const key = `${day}\n${model}\n${tool}\n${usd === null}`;
      const sum = tools.get(key) ?? [day, model, tool, 0, 0, 0, 0, null];
      tools.set(key, sum);
      carried.add(sum);
      sum[4] += tokens;
      sum[5] += cached;
      sum[6] += written;
      if (usd !== null) sum[7] = (sum[7] ?? 0) + usd;
    }
    for (const sum of carried) sum[3] += 1;
  }

  const results = resultsOf(index).sort((a, b) => byWaste(a.all, b.all));
  const costliestResults = [...Map.groupBy(results, ({ toolName }) => toolGroupOf(toolName))].flatMap(
    ([tool, [row]]) =>
      row
        ? {
            tool,
            call: row.first.number,
            selection: { seq: row.first.seq, row: row.key },
            usd: row.all.usd,
          }
        : [],
  );
  const findings = findingsOf(index).findings.flatMap(({ id, title, advice, usd, tokens, evidence: [first] }) =>
    first
      ? {
          id,
          title: TITLES[id] ?? title.replace(/ in [\d,]+ calls?$/, ''),
          advice,
          usd,
          tokens,
          call: first.call,
          selection: first.selection,
        }
      : [],
  );
  return { tools: [...tools.values()], costliestResults, findings };
}

export function resultsOf(index: SessionIndex): Lifetime[] {
  return [...lifetimesOf(index).rows.values()].filter(({ band }) => band === 'results');
}
