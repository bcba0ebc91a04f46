import { z } from 'zod';
import { textFile } from '../channels.ts';
import { defineTool } from './define-tool.ts';

const OUTLINE_PATH = '/outline.md';

/** The pause is the session's policy, not this tool's. It repeats the outline because the user may have edited it. */
export function proposeOutlineTool(now: () => number) {
  return defineTool(
    {
      name: 'propose_outline',
      description:
        'Puts the outline of a review to the user before you write it. The user may approve, edit or reject it; write to the outline that comes back.',
      schema: z.object({
        title: z.string().min(1),
        sections: z
          .array(
            z.object({
              heading: z.string().min(1),
              summary: z.string().describe('What it will argue, from which papers.'),
            }),
          )
          .min(1),
      }),
    },
    ({ title, sections }, { files }) => {
      const items = sections.map(({ heading, summary }, index) => `${index + 1}. **${heading}**: ${summary}`);
      const outline = `# ${title}\n\n${items.join('\n')}\n`;
      return {
        text: `This outline is accepted, and saved in ${OUTLINE_PATH}. Follow it where it differs from yours.\n\n${outline}`,
        files: { [OUTLINE_PATH]: textFile(outline, now(), files[OUTLINE_PATH]) },
      };
    },
  );
}
