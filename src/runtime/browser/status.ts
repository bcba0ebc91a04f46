import { messageOf } from '../../core/log/user-error.ts';
import type { BrowserStatus } from '../../core/protocol/browser.ts';
import { Chrome } from './chrome.ts';
import { BrowserCli, inheritedEnv, runProgram } from './cli.ts';
import { type BrowserSetup, findCli, INSTALL_CLI, missingCli } from './install.ts';

const VERSION_TIMEOUT_MS = 30_000;

/** Without an open browser, it starts one on a blank page and closes it again. */
export async function checkBrowser(setup: BrowserSetup, shellCommand?: string): Promise<BrowserStatus> {
  const binary = findCli(setup);
  if (!binary) return { verdict: 'missing', lines: ['The agent has no browser tools.', missingCli(setup)] };
  const asked = await runProgram(binary, ['--version'], { env: inheritedEnv(setup), timeout: VERSION_TIMEOUT_MS });
  const version = /^agent-browser \S+/.exec(asked.stdout ?? '')?.[0];
  if (!version) return { verdict: 'broken', lines: [`${binary} does not run as agent-browser. ${INSTALL_CLI}`] };

  const cli = `The CLI works: ${version}, at ${binary}.`;
  if (shellCommand) {
    return { verdict: 'works', lines: [cli, "Chrome works, and this session's browser is open."], shellCommand };
  }
  try {
    // A profile takes one Chrome at a time, and a session may have it.
    const { chromeProfile, allowedDomains } = setup.settings;
    const settings = { ...setup.settings, chromeProfile: allowedDomains.length > 0 ? chromeProfile : '' };
    const chrome = await Chrome.launch(
      new BrowserCli({ ...setup, settings }, 'xray-check'),
      'laptop',
      async () => new Map(),
    );
    await chrome.close();
    return { verdict: 'works', lines: [cli, 'Chrome works. A session starts its own with its first page.'] };
  } catch (error) {
    return { verdict: 'broken', lines: [cli, ...messageOf(error).split('\n')] };
  }
}
