const MAX_NAME_CHARS = 60;

/** A name that means the same on every system, and that no tool takes for its own settings, as it would `.git`. */
function portableName(name: string): string {
  const plain = name
    .normalize()
    .replace(/[\p{Cc}\p{Cf}<>:"\\|?*~]/gu, '_')
    .replace(/^\.|[. ]$/g, '_')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))/i, '$1_');
  if (plain.length <= MAX_NAME_CHARS) return plain.toWellFormed();
  return `${plain.slice(0, MAX_NAME_CHARS - 12)}_${plain.slice(-11)}`.toWellFormed();
}

/** Gives each of the agent's paths a relative name of its own, also on a disk that ignores case. */
export function createNamer(): (path: string) => string {
  const names = new Map<string, string>();
  const taken = new Set<string>();
  function nameOf(path: string): string {
    const known = path === '' ? '' : names.get(path);
    if (known !== undefined) return known;
    const slash = path.lastIndexOf('/');
    const folder = nameOf(path.slice(0, slash));
    const wanted = (folder && `${folder}/`) + portableName(path.slice(slash + 1));
    const extension = /\.[^./]*$/.exec(wanted)?.[0] ?? '';
    let name = wanted;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) {
      name = `${wanted.slice(0, wanted.length - extension.length)}-${copy}${extension}`;
    }
    taken.add(name.toLowerCase());
    names.set(path, name);
    return name;
  }
  return nameOf;
}
