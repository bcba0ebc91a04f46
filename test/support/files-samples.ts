import { encodePng } from '../../src/agent/papers/png.ts';

export const PNG = encodePng({
  width: 240,
  height: 80,
  format: 'rgb',
  data: Uint8Array.from({ length: 240 * 80 * 3 }, (_, at) => [40, 90 + ((at / 3) % 240) / 2, 200][at % 3]),
});
export const PAPER = {
  title: 'A Fictional Study of Owls',
  authors: ['A. Sample'],
  abstract: 'This paper is made up for a test.',
  sections: [
    {
      heading: 'Counting',
      blocks: [{ figure: 'Owls by night.', images: [{ type: 'png', bytes: PNG }] }, 'Owls hoot. '.repeat(400)],
    },
    { heading: 'Closing remarks', blocks: ['The last word is barn.'] },
  ],
};
export const review = (origin) => `# Owls at night

They hunt $n^2$ mice (Nobody et al., 2031). See [the notes](/notes/owls.md).

$$\\sum_{i=1}^{n} \\frac{m_i}{n}$$

![A chart](/chart.png) ![A drawing](drawing.svg) ![A remote picture](${origin}/remote.png)

<img src="${origin}/tag.png"> [Run](command:workbench.action.closeAllEditors)
`;
export const svg = (origin) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40" onload="fetch('${origin}/script')"><image href="${origin}/inner.png"/><circle cx="60" cy="20" r="16" fill="teal"/></svg>`;
