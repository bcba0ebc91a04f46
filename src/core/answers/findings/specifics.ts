/** The instructions and specifics in what a user wrote, and whether a text still has them. It knows English words only. */
import { detached } from '../../text/format.ts';

/** A longer message has something pasted into it, and only the paragraphs at its ends are the user's own. */
const LONGEST_MESSAGE_CHARS = 1500;
const LONGEST_PARAGRAPH_CHARS = 600;
const LONGEST_SENTENCE_CHARS = 300;
const LONGEST_LIST_LINES = 12;
const EDGE_SENTENCES = 3;
const STEM_CHARS = 5;

export interface Specific {
  /** As the user wrote it. For an instruction, that is from its first word of command on. */
  text: string;
  isInstruction: boolean;
  /** Lower case. A text holds the specific if it holds one of these, or else half of the `stems`. */
  forms: Form[];
  stems: string[];
  /** The word before it, by which a question would ask for it: "gate", for "gate 47B". */
  cue?: string;
}

interface Form {
  /** A part of it that any spelling has, which is quicker to look for than the pattern. */
  core: string;
  pattern: RegExp;
}

export interface Sentence {
  text: string;
  specifics: Specific[];
}

/** A program may put these around what the user typed. */
const WRAPPER = /<\/?(?:(?:user|human|customer)[ _-])?(?:task|query|question|message|request|input|prompt)>/gi;
/** A program's other tags have names of several words, or are one of these. */
const INJECTED =
  /<([a-z]{1,20}[ _-][\w-]{1,30}|context|documents?|environment|files?|reminder|skill|system)\b[^>\n]{0,200}>[\s\S]*?(?:<\/\1>|$)|```[\s\S]*?(?:```|$)/gi;
/** People also write "Context:", and go on about themselves. */
const PROGRAM_LABEL =
  /^\W{0,3}(?:system|reminder|context|environment|retrieved|current (?:date|time)|AGENTS\.md|request interrupted)\b[^.\n]{0,30}(?:[:\]]|\n)(?! *(?:I|we|my|our)\b)/i;
/** After what a program retrieved, this marks what the user typed. */
const QUESTION_LABEL = /(?:^|(?<=[.!?] ))(?:user )?(?:question|query|request): */im;
const GREETING = /^(?:happy|merry|good|hi|hello|hey|dear|thanks),? \S+$/i;
/** German gives every noun a capital, so there a capital marks no name. */
const GERMAN = /\b(?:ich|und|nicht|bitte|wir|eine[mnrs]?|meine?[mnrs]?|für|zu[mr]|guten)\b/i;
/** Code, a table, a log, a quotation or a shell's prompt. */
const NOT_PROSE =
  /^(?:\s{4}|\t|\s*(?:[>$#|{}[\]<+@➜❯]|'\/)|\s*at \S+ \(|\s*\d[\d:/.T-]{7})|[{};|]\s*$|=>|[\u2500-\u25ff]|\b\w*(?:Error|Exception|ERROR|WARN\w*):/;
const COMMAND =
  /\b(?:never|always|must(?:n['’]t)?|do not|don['’]t|make sure|be sure to|remember (?:to|that)|(?:keep|bear) in mind|under no circumstances|avoid|only (?:use|ever))\b/i;
/** It makes an instruction of what comes before it. */
const KEEP_THAT = /[,;–—-] *(?:(?:so|and|please) )*(?:keep|remember|note) (?:that|this|it)(?: in mind)?[.!]*$/i;
/** "I don't know" and "it always fails" command nothing. */
const LEADS_TO_COMMAND = /(?:^\W*|[,;:(–—-] *|\b(?:please|and|but|so|also|just|should|you(?= (?:must|are)))\s+)$/i;
const NO_COMMAND =
  /^(?:never ?mind|(?:don['’]t|do not) (?:worry|know|think|mind|care|understand|see)|must (?:have (?:been|\w+ed)|be (?:hard|tough|difficult|nice|fun|tiring|joking)$|be some\w*)\b)/i;
const LITERAL =
  /https?:\/\/[^\s<>"'`)\]]+|[\w.+-]+@[\w-]+\.[\w.]+|(?<![\w.,!?])["“`](?=\S)([^"“”`]{3,60})(?<=\S)["”`]|(?<![\w/])(?:~|\.{1,2})?(?:\/[\w.@-]+){2,}|\b[\w./-]*[\w-]{2}\.[a-z]{2,5}\b|[$€£#]?\b[\w-]*\d(?:[\w-]|[.,:/]\d)*%?|(?<=[\p{Ll},] |\b(?:Dr|Mr|Ms|Mrs)\. )\p{Lu}\p{Ll}[\p{L}-]+(?: \p{Lu}\p{Ll}[\p{L}-]*)*/gu;
const COMMON = new Set(
  'about after also always anything avoid bear been before being circumstances could does ever every from happen have into just keep make mind more must never only other please remember should some sure than that their them then there these they thing this under used very want were what when where which while will with without would your the and for not you any are use don all can our its but has was'.split(
    ' ',
  ),
);

export function sentencesOf(message: string): Sentence[] {
  const whole = message.replace(WRAPPER, '\n\n').replace(INJECTED, '\n\n').trim();
  const own = PROGRAM_LABEL.test(whole) ? (whole.split(QUESTION_LABEL).slice(1).at(-1) ?? '') : whole;
  const paragraphs = own.split(/\n\s*\n/);
  const typed =
    own.length <= LONGEST_MESSAGE_CHARS
      ? paragraphs.flatMap(splitSentences)
      : [...new Set([paragraphs[0] ?? '', paragraphs.at(-1) ?? ''])].flatMap(typedAtEdge);
  return typed.map((sentence) => readSentence(detached(sentence))).filter(({ specifics }) => specifics.length > 0);
}

/** A long paragraph may have been pasted, so only what it asks for at its own ends counts. */
function typedAtEdge(paragraph: string): string[] {
  const all = splitSentences(paragraph);
  if (paragraph.length <= LONGEST_PARAGRAPH_CHARS) return all;
  return all
    .toSpliced(EDGE_SENTENCES, Math.max(0, all.length - 2 * EDGE_SENTENCES))
    .filter((sentence) => /\bplease\b/i.test(sentence) || COMMAND.exec(sentence)?.index === 0);
}

function splitSentences(paragraph: string): string[] {
  return proseOf(paragraph)
    .flatMap((line) => line.split(/(?<=[.!?])(?<!\b(?:Dr|Mr|Ms|Mrs|St|No|e\.g|i\.e)\.)\s+/))
    .map((sentence) => sentence.replace(/^\s*(?:[-*•]|\d{1,2}[.)])(?:\s+|$)/, '').trim())
    .filter(({ length }) => length <= LONGEST_SENTENCE_CHARS);
}

/** What follows a line of pasted output in its paragraph was pasted too. */
function proseOf(paragraph: string): string[] {
  const lines = paragraph.split('\n');
  const pasted = lines.findIndex((line) => NOT_PROSE.test(line));
  return lines.slice(0, Math.min(pasted < 0 ? Infinity : pasted, lines.length > LONGEST_LIST_LINES ? 1 : Infinity));
}

function readSentence(text: string): Sentence {
  const literals = [...text.matchAll(LITERAL)].flatMap((match) => readLiteral(match, text));
  const rest = instructionIn(text);
  const stems = stemsOf(rest);
  // Its specifics stand for it, since a summary may put the rest in any words.
  const isBare = stems.length > 0 && !literals.some((literal) => rest.includes(literal.text));
  return { text, specifics: isBare ? [{ text: rest, isInstruction: true, forms: [], stems }, ...literals] : literals };
}

/** Empty where the sentence gives none. */
function instructionIn(text: string): string {
  if (KEEP_THAT.test(text)) return text.replace(KEEP_THAT, '').trim();
  const command = COMMAND.exec(text);
  if (!command || text.endsWith('?')) return '';
  const rest = text.slice(command.index).replace(/[.!]+$|(?:[,;]| [–—-]) .*/, '');
  const isCommand = /^must/i.test(rest) || LEADS_TO_COMMAND.test(text.slice(0, command.index));
  return isCommand && !NO_COMMAND.test(rest) ? rest : '';
}

function readLiteral(match: RegExpExecArray, sentence: string): Specific[] {
  const quoted = match[1];
  const text = (quoted ?? match[0]).replace(/[.,;:]+$/, '');
  const before = /(\p{L}{3,})(?: is| was| number| of|:)* \W?$/u
    .exec(sentence.slice(0, match.index))?.[1]
    ?.toLowerCase();
  const specific = { text, isInstruction: false, stems: [], cue: before && !COMMON.has(before) ? before : undefined };
  if (quoted?.includes(' '))
    return stemsOf(text).length > 0 ? [{ ...specific, forms: formsOf([text]), stems: stemsOf(text) }] : [];
  if (/^\p{Lu}\D*$/u.test(text) && !quoted && !/[./@]/.test(text)) {
    // The subject of a question that has been answered is nothing to keep in mind.
    const isAsked = /^(?:wh(?:at|o|ere|en|ich|y)|how)\b/i.test(sentence);
    if (isAsked || GREETING.test(sentence) || GERMAN.test(sentence)) return [];
    return [{ ...specific, forms: formsOf(text.split(' ').filter(({ length }) => length > 2)) }];
  }
  // A small count may be written as a word, and is in nearly every text by chance.
  if (/^#?(?:\d|1[0-2])(?:st|nd|rd|th|x|d)?$/i.test(text)) return [];
  const file =
    text.includes('/') && /[a-z]/i.test(text)
      ? text
          .replace(/[?#].*/, '')
          .split('/')
          .findLast(Boolean)
      : undefined;
  const amount = /^\W?([\d,.]*\d)(?:-?[a-z]{2,})?$/.exec(text)?.[1]?.replace(/\.0+$/, '');
  const forms = formsOf([file ?? amount ?? text]);
  return forms.length > 0 ? [{ ...specific, forms }] : [];
}

/** "AB-1,200" is also "ab 1200". */
function formsOf(spellings: string[]): Form[] {
  return spellings.flatMap((spelling) => {
    const runs = spelling.toLowerCase().match(/\p{L}+|\d{1,3}(?=(?:\d{3})*(?!\d))/gu) ?? [];
    const [core] = runs.toSorted((a, b) => b.length - a.length);
    if (core === undefined) return [];
    const start = /^\d/.test(runs[0] ?? '') ? String.raw`(?<!\d)` : '(?<![a-z])';
    const end = /\d$/.test(runs.at(-1) ?? '') ? String.raw`(?!\d)` : '(?![a-z]{2})';
    return { core, pattern: new RegExp(start + runs.join(String.raw`[\W_]{0,2}`) + end) };
  });
}

function stemsOf(text: string): string[] {
  const words = text.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
  return [
    ...new Set(
      words
        .filter((word) => !COMMON.has(word))
        .map((word) => word.replace(/(?<=...)(?:s|ed|ing|e)$/, '').slice(0, STEM_CHARS)),
    ),
  ];
}

/** Where a text in lower case has the specific, or -1. Stems count only within one line, unless the text `isSummary`. */
export function findSpecific({ forms, stems }: Specific, text: string, isSummary = false): number {
  for (const { core, pattern } of forms) {
    const at = text.includes(core) ? text.search(pattern) : -1;
    if (at >= 0) return at;
  }
  const present = stems.filter((stem) => text.includes(stem));
  const needed = isSummary ? Math.ceil(stems.length / 2) : Math.floor(stems.length * 0.6) + 1;
  if (stems.length === 0 || present.length < needed) return -1;
  const line = isSummary
    ? text
    : text.split('\n').find((each) => present.filter((stem) => each.includes(stem)).length >= needed);
  const first = present.find((stem) => line?.includes(stem));
  return line === undefined || first === undefined ? -1 : text.indexOf(line) + line.indexOf(first);
}
