const PLACEHOLDER = /\$(\$|ARGUMENTS\b|[1-9](?![\d]|[.,]\d))/g;

function splitWords(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
}

/**
 * `$ARGUMENTS` is all that follows the command, `$1` to `$9` are its words and `$$` is a dollar sign. It takes one
 * pass, so nothing in the arguments is expanded in its turn. Arguments that have no place are added at the end.
 */
export function fillTemplate(template: string, args: string): string {
  const words = splitWords(args);
  let isPlaced = false;
  const filled = template.replace(PLACEHOLDER, (_, name: string) => {
    if (name === '$') return '$';
    isPlaced = true;
    return name === 'ARGUMENTS' ? args : (words[Number(name) - 1] ?? '');
  });
  return isPlaced || !args ? filled : `${filled}\n\n${args}`;
}
