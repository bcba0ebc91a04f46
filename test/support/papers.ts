import { encodePng } from '../../src/agent/papers/png.ts';

/** Fictional papers. */
export const png = (shade) => encodePng({ width: 4, height: 3, format: 'rgb', data: new Uint8Array(36).fill(shade) });

export const HTML_PAPER = {
  id: '2401.12345',
  version: 2,
  title: 'Caching for Imaginary Agents',
  authors: ['Ada Example', 'Bo Sample', 'Cy Placeholder'],
  published: '2024-01-20',
  abstract: 'We study prompt caching in agents that do not exist.',
  sections: [
    {
      heading: 'Results',
      blocks: [
        'With a stable prefix the agent runs 1.5 times faster, at a cost of $c_r < c_w$.',
        { equation: 'C = \\sum_i n_i p_i' },
        {
          figure: 'Cost against steps.',
          images: [
            { type: 'png', bytes: png(1), caption: 'Cold' },
            { type: 'png', bytes: png(2), caption: 'Warm' },
          ],
        },
        { figure: 'A plot.', images: [{ type: 'svg', bytes: Buffer.from('<svg viewBox="0 0 1 1"></svg>') }] },
      ],
    },
  ],
};

export const PDF_PAPER = {
  id: 'hep-th/9901001',
  title: 'Forgetful Imaginary Agents',
  authors: ['Di Fiction'],
  published: '1999-01-04',
  abstract: 'Summaries make agents that do not exist forget.',
  edition: 'pdf',
  sections: [
    {
      heading: 'Findings',
      blocks: [
        'After three summaries, recall of early constraints falls to 41% in our trials.',
        { figure: 'Recall by round.', images: [{ type: 'png', bytes: png(3) }] },
        'Figure 1 shows the fall.',
        { figure: 'The design.', images: [] },
      ],
    },
  ],
};
