/** Reads what `make/keep-release.ts` kept of each release. */
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { installDir } from '../../../src/runtime/paths.ts';
import { tempDir } from '../../support/home.ts';
import { sha256 } from './compare.ts';

const RELEASES = join(installDir(), 'test', 'fixtures', 'released');

/** The store names these in place of the ports of the day that it was made. */
export const MODEL_ORIGIN = 'https://model.example';
export const SERVER_ORIGIN = 'https://graphs.example';

const PRICE = { input: 2, cacheRead: 0.2, cacheWrite: 2.5, output: 10 };
/** With these, the cost of a stored session's calls does not depend on the table of prices. */
export const PRICES = { 'scripted-model': PRICE, 'gpt-4o-mini': PRICE };

/** A `fetch` that takes each of these origins to a local server, and refuses every other but loopback. */
export function fetchThrough(servers: Record<string, string>): typeof fetch {
  return (input, init) => {
    const { origin, hostname, pathname, search } = new URL(input instanceof Request ? input.url : input);
    const target = hostname === '127.0.0.1' ? origin : servers[origin];
    assert.ok(target, `Nothing stands in for ${origin}.`);
    const url = target + pathname + search;
    return fetch(input instanceof Request ? new Request(url, input) : url, init);
  };
}

export class Release {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  path(...parts: string[]): string {
    return join(RELEASES, this.name, ...parts);
  }

  read(file: string) {
    return JSON.parse(readFileSync(this.path(file), 'utf8'));
  }

  /** A new home with a copy of its store. */
  home(): string {
    const home = tempDir('home');
    writeFileSync(join(home, 'store.sqlite'), gunzipSync(readFileSync(this.path('store.sqlite.gz'))));
    return home;
  }

  /** One of its recordings. A bundled one is not kept twice while the project still ships the same bytes. */
  recording(file: string): string {
    const shipped = join(installDir(), 'fixtures', file);
    const path = existsSync(this.path(file)) ? this.path(file) : shipped;
    assert.ok(
      existsSync(path) && sha256(readFileSync(path)) === this.read('contents.json').recordings[file],
      `fixtures/${file} has changed since ${this.name}. Put that commit's copy at ${this.path(file)}.`,
    );
    return path;
  }
}

export function releases(): Release[] {
  const all = readdirSync(RELEASES).map((name) => new Release(name));
  const kept = all.filter((release) => existsSync(release.path('contents.json')));
  assert.ok(kept.length > 0, `${RELEASES} holds no release.`);
  return kept;
}
