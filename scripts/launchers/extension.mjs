// Built to dist/extension.cjs, the file that the editor loads.
let extension;

export async function activate(context) {
  extension = await import('./node/extension.mjs');
  return extension.activate(context);
}

export function deactivate() {
  return extension?.deactivate?.();
}
