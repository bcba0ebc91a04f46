/** Node 22 calls node:sqlite experimental each time it is loaded. Every other warning still shows. */
export function silenceSqliteWarning() {
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = (warning, ...details) => {
    if (String(warning).includes('SQLite is an experimental feature')) return;
    emitWarning(warning, ...details);
  };
}
