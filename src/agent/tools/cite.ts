import { z } from 'zod';
import { textFile } from '../channels.ts';
import { closestSentence, containsQuote, isLongEnough, MIN_QUOTE_TOKENS } from '../citations/quote.ts';
import {
  bibliographyEntry,
  citedSources,
  findSource,
  findUnissuedReferences,
  proseOf,
  referenceTo,
} from '../citations/references.ts';
import { clip, defineTool } from './define-tool.ts';
import { savedText } from './fetch-paper.ts';

function refusal(reason: string): Error {
  return new Error(`Citation refused. ${reason}`);
}

export function citeTool() {
  return defineTool(
    {
      name: 'cite',
      description:
        'Checks a quote against a paper that you or a subagent read with fetch_paper, and returns the reference to paste into your text. It refuses a paper that was only seen in a search, and a quote that is not in the paper.',
      schema: z.object({
        id: z.string().describe("The paper's id."),
        quote: z.string().max(1500).describe('An unbroken passage that supports your claim, word for word.'),
      }),
    },
    ({ id, quote }, { files, sources }) => {
      const source = findSource(sources, id);
      if (!source) throw refusal(`${id} has not been found or read in this session. Read it with fetch_paper first.`);
      if (source.status !== 'read') {
        throw refusal(
          `${source.id} was only seen in a search, and a snippet is not the paper. Read it with fetch_paper, or drop the claim.`,
        );
      }
      const text = savedText(source, files);
      if (text === undefined) {
        throw refusal(`${source.text?.path} has been changed or deleted since it was fetched. Call fetch_paper again.`);
      }
      if (!isLongEnough(quote))
        throw refusal(`The quote is too short to check. Give ${MIN_QUOTE_TOKENS} words or more.`);
      if (!containsQuote(text, quote)) {
        const closest = closestSentence(text, quote);
        const hint = closest
          ? `The closest passage is: "${clip(closest, 500)}"`
          : `Search ${source.text?.path} with grep.`;
        throw refusal(`The quote is not in ${source.id}. ${hint}`);
      }
      return {
        text: `The quote is in the paper. Refer to it as ${referenceTo(source)}`,
        sources: { [source.id]: { ...source, quotes: [...new Set([...source.quotes, quote])] } },
      };
    },
  );
}

/** The text before its References section and after it. */
function aroundBibliography(markdown: string): [string, string] {
  const prose = proseOf(markdown);
  const heading = [...prose.matchAll(/^(#{1,6}) +(References|Bibliography)[ \t\r]*$/gim)].at(-1);
  if (!heading) return [markdown, ''];
  const bodyStart = heading.index + heading[0].length;
  const next = prose.slice(bodyStart).search(/^#{1,6} /m);
  return [markdown.slice(0, heading.index), next < 0 ? '' : markdown.slice(bodyStart + next)];
}

export function bibliographyTool(now: () => number) {
  return defineTool(
    {
      name: 'write_bibliography',
      description:
        'Writes or replaces the References section of a Markdown file, from the papers that the file cites, and lists any reference in it that cite never issued.',
      schema: z.object({ file_path: z.string().describe('Such as /review.md.') }),
    },
    ({ file_path: path }, { files, sources }) => {
      const file = Object.hasOwn(files, path) ? files[path] : undefined;
      if (!file) throw new Error(`There is no file ${path}. Write it first.`);
      const [before, after] = aroundBibliography(file.content);
      const entries = citedSources(before + after, sources).map(bibliographyEntry);
      const flagged = findUnissuedReferences(before + after, sources).map(({ text, reason }) => `- ${text}: ${reason}`);
      const report = flagged.length > 0 ? ['Cite or remove these, then call this again:', ...new Set(flagged)] : [];
      if (entries.length === 0) {
        return { text: [`${path} holds no reference from cite, so it is unchanged.`, ...report].join('\n') };
      }
      const content = `${before.trimEnd()}\n\n## References\n\n${entries.join('\n')}\n${after && `\n${after}`}`;
      const count = entries.length === 1 ? '1 reference' : `${entries.length} references`;
      return {
        text: [`Wrote ${count} to ${path}.`, ...report].join('\n'),
        files: { [path]: textFile(content, now(), file) },
      };
    },
  );
}
