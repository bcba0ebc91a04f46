/**
 * The parts of a program that call a model, told apart by their prompts and tools. An agent is one that may choose a
 * tool, or whose answers come back as history. Beside an agent, one that does neither makes side calls.
 */
import type { CallRequest } from '../calls/call.ts';
import { fingerprintOf } from '../calls/media.ts';
import { detached } from '../text/format.ts';
import { textOf } from './outline.ts';
import type { Chore, Speaker } from './records.ts';
import { asksForChatTitle, choreOf, nameIn } from './wording.ts';

const OPENING_CHARS = 80;
/** How each API says that the model must call a tool. */
const FORCED_TOOL =
  /"(?:tool_?choice|toolChoice|function_?calling_?config)":(?:"(?:required|any)"|\{[^}]*"(?:name|any)")/i;

export class Speakers {
  private readonly byKey = new Map<string, Speaker>();
  /** Of the first text that was sent under each first line. */
  private readonly fingerprints = new Map<Speaker, string>();
  private hasAgent = false;
  /** The chore of every speaker, with undefined for those that state none. */
  private readonly chores = new Set<Chore | undefined>();

  /** `quotesAgent` says whether the request repeats some of an agent's conversation. It is asked only in doubt. */
  of(request: CallRequest, quotesAgent: () => boolean): Speaker {
    const system = request.system.map(({ text }) => text).join('\n');
    const last = request.messages.at(-1);
    const isTitle = last?.role === 'user' && asksForChatTitle(textOf(last.parts));
    const [opening, name, stated] = [openingOf(system), nameIn(system), isTitle ? 'title' : choreOf(system)];
    const prompt = JSON.stringify([opening, name, stated]);
    const tools = request.tools
      .map((tool) => tool.name)
      .sort()
      .join();
    // A single tool is also how a program asks for an answer in a fixed shape.
    const isFormat =
      request.tools.length === 1 && (stated !== undefined || FORCED_TOOL.test(JSON.stringify(request.settings)));
    const isAgent = request.tools.length > 0 && !isFormat && !isTitle;

    const keyOf = (chore?: Chore) => `${prompt}${tools}\n${isAgent}\n${chore}`;
    let chore = isAgent ? undefined : stated;
    let filled = '';
    if (!isAgent && !stated && !request.held?.id && request.messages.every(({ role }) => role !== 'assistant')) {
      // The instruction may be in the message, but a person also asks an agent for a summary.
      const text = textOf(request.messages[0]?.parts ?? []);
      const asked = choreOf(text);
      const mayBePerson = this.byKey.get(keyOf())?.isAgent && asked !== 'title';
      if (asked) chore = mayBePerson && !quotesAgent() ? undefined : asked;
      else if ((mayBePerson || (opening === '' && this.hasAgent)) && quotesAgent()) chore = 'other';
      if (!chore && opening === '' && text.trim().includes('\n')) filled = text;
    }
    // Where there is no system prompt, a message's first line may do its work.
    const key = keyOf(chore) + openingOf(filled);
    const speaker = this.byKey.get(key) ?? { prompt, opening, tools, name, chore, isAgent };
    this.byKey.set(key, speaker);
    if (filled) this.noteFilled(speaker, fingerprintOf(filled));
    this.hasAgent ||= isAgent;
    this.chores.add(chore);
    return speaker;
  }

  markAgent(speaker: Speaker): void {
    speaker.isAgent = this.hasAgent = true;
  }

  /** It may change as more of the session is seen: a title can be asked for before the agent has spoken. */
  choreOf({ isAgent, chore, opening, fillsTemplate }: Speaker): Chore | undefined {
    if (isAgent) return undefined;
    if (this.hasAgent) return chore ?? (opening === '' && !fillsTemplate ? undefined : 'other');
    // Summarizing or classifying may be all that a program is for.
    const works: (Chore | undefined)[] =
      chore === 'title' || chore === 'guard' ? [undefined, 'summary', 'other'] : [undefined];
    return works.some((work) => this.chores.has(work)) ? chore : undefined;
  }

  private noteFilled(speaker: Speaker, fingerprint: string): void {
    if (!this.fingerprints.has(speaker)) this.fingerprints.set(speaker, fingerprint);
    else if (this.fingerprints.get(speaker) !== fingerprint) speaker.fillsTemplate = true;
  }
}

/** The first line, less its digits, since programs put clocks there. */
function openingOf(system: string): string {
  const [line = ''] = system
    .trimStart()
    .slice(0, 2 * OPENING_CHARS)
    .split('\n');
  return detached(line.replace(/\d+/g, '').slice(0, OPENING_CHARS).trim());
}
