import { z } from 'zod';
import { sha256 } from '../hash.ts';
import type { AgentOptions, ImageService } from '../options.ts';
import { joinUrl, recognizePicture } from '../papers/paper.ts';
import { defineTool } from './define-tool.ts';

const TIMEOUT_MS = 300_000;
const replySchema = z.object({
  data: z.array(z.object({ b64_json: z.string() })).optional(),
  error: z.object({ message: z.string() }).nullish(),
});

export function generateImageTool({ baseUrl, apiKey, model }: ImageService, { fetch, assets }: AgentOptions) {
  async function request(body: object, signal?: AbortSignal): Promise<Response> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      return await fetch(joinUrl(baseUrl, 'images/generations'), {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify(body),
        redirect: 'manual',
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      });
    } catch (cause) {
      throw new Error('The image service could not be reached. Go on without the image.', { cause });
    }
  }

  return defineTool(
    {
      name: 'generate_image',
      description:
        'Generates a decorative image, such as a banner, and returns the Markdown that embeds it. It costs money, so the user may be asked first. Never use it for a chart or a result, and say in the text that it is generated.',
      schema: z.object({
        prompt: z.string().min(1).max(32_000).describe('Subject, composition and style. Ask for no lettering.'),
        name: z.string().max(60).optional().describe('A word or two for the file name. Default: banner.'),
        size: z.enum(['1536x1024', '1024x1024', '1024x1536']).optional().describe('Default: 1536x1024.'),
        quality: z.enum(['low', 'medium', 'high']).optional().describe('Default: low, the cheapest.'),
      }),
    },
    async ({ prompt, name = '', size = '1536x1024', quality = 'low' }, { signal }) => {
      const response = await request({ model, prompt, size, quality, n: 1 }, signal);
      const reply = replySchema.safeParse(await response.json().catch(() => undefined)).data;
      if (!response.ok) {
        // A message about a bad key quotes part of it, and this text is stored.
        const reason = response.status === 401 ? 'The key was not accepted.' : (reply?.error?.message ?? '');
        throw new Error(`The image service answered ${response.status}. ${reason} Go on without the image.`);
      }
      const picture = recognizePicture(Buffer.from(reply?.data?.[0]?.b64_json ?? '', 'base64'));
      if (!picture) throw new Error('The image service sent no image. Go on without it.');
      const slug =
        name
          .toLowerCase()
          .match(/[a-z0-9]+/g)
          ?.join('-') ?? 'banner';
      // The hash keeps a rewound branch from replacing the image of the branch before it.
      const path = `/images/${slug}-${sha256(picture.bytes).slice(0, 8)}.${picture.extension}`;
      await assets.put(path, picture.bytes, picture.mimeType);
      return {
        text: `Saved. Embed it with ![Generated illustration](${path})`,
        assets: { [path]: { mimeType: picture.mimeType, sizeBytes: picture.bytes.length } },
      };
    },
  );
}
