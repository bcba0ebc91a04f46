/** The list that Share… shows before it writes: what is ticked is struck, and what is typed joins the list. */
import * as vscode from 'vscode';
import type { StrikeOptions } from '../../core/share/options.ts';
import type { Found, Scan } from '../../core/share/scan.ts';
import { plural } from '../../core/text/format.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { describeUnsearchable, KIND_NAMES } from '../../core/text/struck.ts';

const TITLE = 'Share Session';
const SHOWN_CHARS = 48;
const QUOTED_CHARS = 24;
const COUNT_AFTER_MS = 250;

interface Item extends vscode.QuickPickItem {
  found?: Found;
  option?: 'dropUnsearchable' | 'noContent';
}

type Count = (text: string) => Promise<Found | null>;

/** Undefined if the user backs out. */
export async function pickWhatToStrike(scan: Scan, count: Count): Promise<StrikeOptions | undefined> {
  const listed = [...Map.groupBy(scan.found, ({ kind }) => kind).values()].flatMap((alike) => alike.map(itemOf));
  const options = optionItems(scan);
  for (let ticked = listed.slice(); ; ) {
    const answer = await ask([...withHeadings(listed), ...options], ticked, listed.length > 0, count);
    if (!answer) return undefined;
    const { typed } = answer;
    ticked = answer.ticked;
    if (typed === '') {
      const redactTexts = ticked.flatMap(({ found }) => (found ? { text: found.text, kind: found.kind } : []));
      return { redactTexts, ...Object.fromEntries(ticked.flatMap(({ option }) => (option ? [[option, true]] : []))) };
    }
    const known = listed.find(({ found }) => found?.text.toLowerCase() === typed.toLowerCase());
    const item =
      known ?? itemOf({ places: 0, before: '', after: '', ...(await count(typed)), kind: 'text', text: typed });
    if (!known) listed.unshift(item);
    if (!ticked.includes(item)) ticked.push(item);
  }
}

function placesIn(found: Found | null): string {
  return found?.places ? plural(found.places, 'place') : 'not found';
}

function itemOf(found: Found): Item {
  const { text, before, after } = found;
  const label = plainText(text, SHOWN_CHARS);
  const detail = before + after === '' ? undefined : plainText(before + plainText(text, QUOTED_CHARS) + after);
  return { label, description: placesIn(found), detail, found };
}

const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

function withHeadings(items: Item[]): Item[] {
  const kinds = Map.groupBy(items, ({ found }) => found?.kind ?? 'text');
  return [...kinds].flatMap(([kind, alike]) => [heading(KIND_NAMES[kind][1]), ...alike]);
}

function optionItems({ unsearched }: Scan): Item[] {
  const passed = describeUnsearchable(unsearched);
  const leaveOut: Item = {
    label: 'Leave out what cannot be searched',
    detail: `Otherwise ${passed} will stay in, whatever may be inside.`,
    option: 'dropUnsearchable',
  };
  const noContent: Item = {
    label: 'No content at all',
    detail: 'Only shapes, counts and costs stay, with the names of tools and models.',
    option: 'noContent',
  };
  return [heading('more'), ...(passed ? [leaveOut] : []), noContent];
}

function ask(items: Item[], ticked: Item[], hasFound: boolean, count: Count) {
  const pick = vscode.window.createQuickPick<Item>();
  const title = `${TITLE}: ${hasFound ? 'what is ticked will be struck' : 'nothing looks secret or personal'}`;
  const placeholder = 'Type any other text to strike, or press Enter to go on';
  Object.assign(pick, { title, placeholder, items, canSelectMany: true, ignoreFocusOut: true });
  pick.selectedItems = ticked;
  let timer: NodeJS.Timeout | undefined;

  async function showCount(text: string): Promise<void> {
    // A count that fails here fails again on Enter, where it is reported.
    const found = await count(text).catch(() => undefined);
    if (found === undefined || timer === undefined || pick.value.trim() !== text) return;
    pick.busy = false;
    pick.title = `${TITLE}: press Enter to add this text (${placesIn(found)})`;
  }

  return new Promise<{ typed: string; ticked: Item[] } | undefined>((resolve) => {
    pick.onDidChangeValue((value) => {
      const text = value.trim();
      clearTimeout(timer);
      pick.busy = text !== '';
      pick.title = text === '' ? title : `${TITLE}: press Enter to add this text`;
      if (text !== '') timer = setTimeout(() => void showCount(text), COUNT_AFTER_MS);
    });
    pick.onDidAccept(() => {
      resolve({ typed: pick.value.trim(), ticked: [...pick.selectedItems] });
      pick.hide();
    });
    pick.onDidHide(() => {
      clearTimeout(timer);
      timer = undefined;
      resolve(undefined);
      pick.dispose();
    });
    pick.show();
  });
}
