import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/**
 * Runs a CommonJS file with the code that V8 compiled in an earlier run. Node's own cache is made before a module runs,
 * so it lacks nearly every function. V8 checks neither the source nor the cache, so a checksum of both comes first.
 */
export function runCached(file, cacheFile) {
  const source = readFileSync(file);
  const checksumOf = (code) => crc32(code, crc32(source));
  const cachedData = orNothing(() => {
    const kept = readFileSync(cacheFile);
    return kept.readUInt32LE() === checksumOf(kept.subarray(4)) ? kept.subarray(4) : undefined;
  });
  const script = new Script(`(function (require, module, __filename) {${source.toString()}\n})`, {
    filename: file,
    cachedData,
  });
  const save = () => {
    // V8 refuses a cache that was made under other flags, and src/hosts/cli/main.ts changes these in a long run.
    process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=0 --allocation-site-pretenuring');
    mkdirSync(dirname(cacheFile), { recursive: true });
    const kept = Buffer.concat([Buffer.alloc(4), script.createCachedData()]);
    kept.writeUInt32LE(checksumOf(kept.subarray(4)));
    writeFileSync(cacheFile, kept);
  };
  // A run that failed has compiled little.
  if (!cachedData || script.cachedDataRejected) process.once('exit', (code) => code === 0 && orNothing(save));
  script.runInThisContext()(createRequire(file), {}, file);
}

/** A cache that cannot be read or written only costs time. */
function orNothing(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}
