/** The shapes that providers give their keys. In JSON, one may stand just after an escaped line break. */
export const KEY_SHAPE =
  /(?:\b(?<![/+-])|(?<=\\[nrt]))(?:A[KS]IA[A-Z\d]{16}\b|(?:sk-|AIza|gsk_|xai-|hf_|gh[pousr]_|github_pat_|xox[bp]-)(?=[a-z_-]{0,400}[A-Z\d])[\w-]{30,400})/g;
