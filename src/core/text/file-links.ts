/** The agent's file that a link in the file `from` points to. A link to the web, or within the page, has none. */
export function linkedPath(from: string, href: string): string | undefined {
  const [target = ''] = href.split(/[?#]/);
  if (target === '' || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(target)) return undefined;
  const names = target.startsWith('/') ? [] : from.split('/').slice(1, -1);
  for (const name of percentDecoded(target).split('/')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}

/** A text with a broken escape comes back as it is. */
export function percentDecoded(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

/** A `Selection.row` that starts with this asks the Files tab to open the path that follows in its reader. */
export const READ_FILE_ROW = 'file:';
