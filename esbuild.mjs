import { build } from 'esbuild';

await build({ entryPoints: [], bundle: true, outdir: 'dist' });
