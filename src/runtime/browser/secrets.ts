const MASK = '[password]';
/** A shorter one would be found all over any page, and masking it there would give it away. */
const MIN_SECRET_CHARS = 4;

/** What the user typed into password fields. It is held in memory only, to be taken out of whatever the page says. */
export class Secrets {
  private readonly finished = new Set<string>();
  private current = '';

  /** Each keystroke replaces the last one's value, until `finish`. */
  note(value: string): void {
    // A field that has shrunk by more than a keystroke was cleared or sent.
    if (value.length < this.current.length - 1) this.finish();
    this.current = value;
  }

  finish(): void {
    this.finished.add(this.current);
    this.current = '';
  }

  get isEmpty(): boolean {
    return this.all().length === 0;
  }

  mask(text: string): string {
    const forms = this.all()
      .flatMap(spellings)
      .toSorted((a, b) => b.length - a.length);
    return forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  private all(): string[] {
    return [...this.finished, this.current].filter(({ length }) => length >= MIN_SECRET_CHARS);
  }
}

/** As typed, and as a form, an address, JSON or HTML would carry it. */
function spellings(secret: string): string[] {
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  return [
    secret,
    new URLSearchParams({ s: secret }).toString().slice(2),
    encodeURIComponent(secret.toWellFormed()),
    inJson(secret),
    inJson(inJson(secret)),
    secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
  ];
}
