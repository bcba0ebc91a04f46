// npm start [-- FOLDER]: installs, builds and opens an editor on the extension's start screen.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { cacheDir, findOnPath } from './lib/locations.mjs';
import { handOver } from './lib/processes.mjs';
import { root, stageExtension } from './lib/project.mjs';
import { build, ensurePackages, provideCodeServer, stop } from './lib/setup.mjs';

/** The browser keeps secrets for each address, so the port stays the same when it can. */
const USUAL_PORT = 8722;

/** Resolves to `port` if it is free, else to one that is. */
function freePort(port) {
  return new Promise((done, fail) => {
    const probe = createServer().once('error', (error) => (port === 0 ? fail(error) : done(freePort(0))));
    probe.listen(port, '127.0.0.1', () => {
      const found = probe.address().port;
      probe.close(() => done(found));
    });
  });
}

/** code-server's configuration file, made once with a random password. JSON is valid YAML. */
function ensureConfig(profile) {
  const path = join(profile, 'config.yaml');
  if (!existsSync(path)) {
    writeFileSync(path, JSON.stringify({ auth: 'password', password: randomBytes(12).toString('hex') }), {
      mode: 0o600,
    });
  }
  return { path, password: JSON.parse(readFileSync(path, 'utf8')).password };
}

/**
 * The profile opens without the editor's own tour and chat, which would be taken for ours. A folder is still untrusted
 * at first, but the editor asks about that only when something needs it.
 */
const QUIET_START = {
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.startupPrompt': 'never',
  'window.autoDetectColorScheme': true,
  'chat.disableAIFeatures': true,
};

/** Adds those that an earlier start did not write. What the user has set stays. */
function ensureSettings(dataDir) {
  const path = join(dataDir, 'User', 'settings.json');
  let own;
  try {
    own = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
  } catch {
    // It has comments, which rewriting it would lose.
    return;
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ ...QUIET_START, ...own }, null, 2));
}

async function serveEditor([command, ...entry], folders) {
  const profile = join(cacheDir(), 'profile');
  mkdirSync(profile, { recursive: true, mode: 0o700 });
  stageExtension(join(profile, 'extensions'));
  ensureSettings(join(profile, 'data'));
  const config = ensureConfig(profile);
  const address = `127.0.0.1:${await freePort(USUAL_PORT)}`;
  const hasScreen = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const access = ['--config', config.path, '--auth', 'password', '--bind-addr', address];
  const storage = ['--user-data-dir', join(profile, 'data'), '--extensions-dir', join(profile, 'extensions')];
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override'];
  const args = [...access, ...storage, ...quiet, ...(hasScreen ? ['--open'] : [])];
  // code-server would let these override the address and the password that we print.
  const { PORT, CODE_SERVER_HOST, PASSWORD, HASHED_PASSWORD, ...env } = process.env;
  console.log(`\nAgent X-ray is at http://${address}/ with the password ${config.password}\nCtrl+C stops it.\n`);
  handOver(command, [...entry, ...args, ...folders], { env: { ...env, AGENT_XRAY_START_SCREEN: '1' } });
}

const folders = process.argv.slice(2).map((folder) => resolve(process.env.INIT_CWD ?? '.', folder));
const code = findOnPath('code');
const codeServer = code ? undefined : await provideCodeServer();
if (!code && !codeServer) {
  stop(
    'Install VS Code and put its `code` command on PATH (or install micromamba, to get code-server), then run `npm start` again.',
  );
}
await ensurePackages();
await build('--production');
const noTour = ['--skip-welcome', '--skip-release-notes'];
if (code) handOver(code, ['--new-window', ...noTour, `--extensionDevelopmentPath=${root}`, ...folders]);
else await serveEditor(codeServer, folders);
