/** The one place where untrusted text becomes more than text. It loads nothing, and links only to the web. */
import './markdown.css';
import katex from 'katex';
import { type ComponentChild, h } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { isOwnUrl } from '../../src/core/protocol/own-url.ts';
import { LinkButton } from './controls.tsx';
import { Icon } from './icon.tsx';
import { type MarkdownNode, parseMarkdown } from './markdown-parser.ts';

interface Resolvers {
  /** Gives a `blob:` URL for an image that we hold. Any other image shows as its description. */
  resolveImage?: (source: string) => string | undefined | Promise<string | undefined>;
  /** Gives the action for a link that is not to the web, such as a file's path. Any other link shows as text. */
  resolveLink?: (href: string) => (() => void) | undefined;
  /** False shows links to the web as text too. */
  webLinks?: boolean;
}

export function Markdown({ text, ...resolvers }: { text: string } & Resolvers) {
  const tree = useMemo(() => parseMarkdown(text), [text]);
  return <div class="markdown">{tree.map((node) => draw(node, resolvers))}</div>;
}

function draw({ token, children: nodes }: MarkdownNode, resolvers: Resolvers): ComponentChild {
  const children = nodes.map((node) => draw(node, resolvers));
  const attribute = (name: string) => String(token.attrGet(name) ?? '');
  switch (token.type) {
    case 'softbreak':
      return '\n';
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <pre tabIndex={0}>{token.content}</pre>;
    case 'math_inline':
    case 'math_block':
      return <Formula source={token.content} display={token.type === 'math_block'} />;
    case 'image':
      return <Picture source={attribute('src')} description={token.content} resolve={resolvers.resolveImage} />;
    case 'link_open':
      return drawLink(attribute('href'), children, resolvers);
    case 'ordered_list_open':
      return <ol start={Number(attribute('start') || 1)}>{children}</ol>;
    case 'th_open':
    case 'td_open':
      return h(token.tag, { 'data-align': attribute('style').split(':')[1] }, children);
    default:
      if (token.type === 'inline' || token.hidden) return children;
      return token.tag ? h(token.tag, null, children) : token.content;
  }
}

function drawLink(
  href: string,
  children: ComponentChild[],
  { resolveLink, webLinks = true }: Resolvers,
): ComponentChild {
  if (webLinks && /^https?:\/\//i.test(href) && !isOwnUrl(href)) {
    return (
      <a href={href} title={href} rel="noreferrer">
        {children}
      </a>
    );
  }
  const follow = resolveLink?.(href);
  return follow ? <LinkButton onClick={follow}>{children}</LinkButton> : children;
}

function Formula({ source, display }: { source: string; display: boolean }) {
  const ref = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!ref.current) return;
    try {
      katex.render(source, ref.current, {
        output: 'mathml',
        errorColor: 'currentcolor',
        displayMode: display,
        strict: false,
        maxSize: 20,
      });
    } catch {
      ref.current.textContent = source;
    }
  }, [source, display]);
  return <span ref={ref} class={display ? 'formula-block' : undefined} />;
}

function Picture(props: { source: string; description: string; resolve: Resolvers['resolveImage'] }) {
  const { source, description, resolve } = props;
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    let wanted = true;
    const show = (found?: string) => wanted && setUrl(found);
    Promise.resolve(resolve?.(source)).then(show, () => show());
    return () => {
      wanted = false;
    };
  }, [source, resolve]);
  if (url) return <img src={url} alt={description} />;
  return (
    <span class="muted" title={source}>
      <Icon name="file-media" /> {description || source}
    </span>
  );
}
