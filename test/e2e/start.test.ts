import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findCodeServer } from '../../scripts/lib/locations.mjs';
import { cheapenBuild, copyCheckout } from '../support/doc-examples.ts';
import { launchChromium } from '../support/editor-browser.ts';
import { EditorWindow } from '../support/editor-window.ts';
import { eventually, PATIENCE_MS } from '../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';

/** An environment with nothing installed, whose PATH holds only these shell scripts. */
function machineWith(programs: Record<string, string>) {
  const bin = tempDir('bin');
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\nPATH=/usr/bin${delimiter}/bin\n${script}\n`, { mode: 0o755 });
  }
  return scrubbedEnv(undefined, { PATH: bin, AGENT_XRAY_CACHE: tempDir('cache'), EXTENSIONS_GALLERY: '{}' });
}

describe('npm start', () => {
  let root, start;
  before(() => {
    // It builds, and other tests are running the build of this checkout.
    root = copyCheckout();
    // npm-package.test.ts runs the real build in such a copy.
    cheapenBuild(root);
    // Linked packages count as installed.
    rmSync(join(root, 'node_modules'), { recursive: true });
    symlinkSync(join(root, '..', 'node_modules'), join(root, 'node_modules'));
    start = join(root, 'scripts', 'start.mjs');
  });

  it('says in one sentence what to install when there is no editor to be had', () => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [start], { env: machineWith({}), encoding: 'utf8' });
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, /^Install VS Code [^.\n]+\.\n$/);
  });

  it("opens the user's VS Code with the extension when `code` is on PATH", () => {
    const env = machineWith({ code: 'printf "%s\\n" "$@"', micromamba: 'echo "not needed"' });
    const { status, stdout } = spawnSync(process.execPath, [start], { env, encoding: 'utf8' });
    assert.deepEqual(
      [status, stdout],
      [0, `--new-window\n--skip-welcome\n--skip-release-notes\n--extensionDevelopmentPath=${root}\n`],
    );
    assert.equal(readFileSync(join(root, 'built.txt'), 'utf8'), '--production');
  });

  it('otherwise gets code-server from conda-forge and serves the start screen on loopback behind a password', async () => {
    // The stand-in for micromamba puts the code-server that these tests already have where conda-forge's would go.
    const [program, entry] = findCodeServer()!;
    const asked = join(tempDir(), 'asked');
    const prefix = '"$AGENT_XRAY_CACHE/code-server"';
    const env = machineWith({ micromamba: `echo "$@" > "${asked}"; ln -s "${join(program, '..', '..')}" ${prefix}` });
    // A code-server that did not come from conda-forge is named instead.
    if (!entry) env.AGENT_XRAY_CODE_SERVER = program;
    rmSync(join(root, 'dist'), { recursive: true, force: true });
    const child = spawn(process.execPath, [start, tempDir('project')], { env, stdio: ['ignore', 'pipe', 'inherit'] });
    const exited = once(child, 'exit');
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    const browser = await launchChromium();
    try {
      await eventually(() => assert.match(output, /listening on http:\/\/127\.0\.0\.1:/));
      if (entry)
        assert.match(readFileSync(asked, 'utf8'), /^create .*--override-channels --channel conda-forge code-server/);
      const [, url, password] = /is at (http:\/\/127\.0\.0\.1:\d+\/) with the password (\w{24})/.exec(output)!;
      // Or code-server would compress the workbench's 16 MB.
      const page = await browser.newPage({ extraHTTPHeaders: { 'accept-encoding': 'identity' } });
      // One of these waits covers the whole start of the workbench.
      page.setDefaultTimeout(3 * PATIENCE_MS);
      await page.goto(url);
      const signIn = async (text: string) => {
        await page.locator('input[type=password]').fill(text);
        await page.locator('input[type=submit]').click();
      };
      await signIn('wrong');
      await page.getByText('Incorrect password').waitFor();
      await signIn(password);
      const window = new EditorWindow(page);
      const tabs = () => page.locator('.tabs-container .tab').allInnerTexts();
      async function opensOnStartScreen() {
        // A click fails where a dialog is in front.
        await (await window.webview('xray')).getByRole('button', { name: 'X-ray your own agent' }).click();
        assert.deepEqual([await tabs(), await page.locator('.monaco-dialog-box').count()], [['X-ray'], 0]);
      }
      await opensOnStartScreen();
      await window.screenshot('npm-start');

      await window.runCommand('View: Close All Editors');
      await eventually(async () => assert.deepEqual(await tabs(), []));
      await window.reload();
      await opensOnStartScreen();
    } finally {
      await browser.close();
      child.kill('SIGTERM');
      await exited;
    }
  });
});
