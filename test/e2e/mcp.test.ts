import { startEditor } from '../support/editor.ts';

describe('the MCP server of the installed extension', () => {
  let editor;
  before(async () => {
    editor = await startEditor({ settings: { 'chat.disableAIFeatures': false, 'chat.mcp.gallery.enabled': false } });
  });
  after(() => editor?.dispose());

  it('is listed by the editor, which starts it and finds its tools', async () => {
    await editor.runCommand('MCP: List Servers');
    await editor.pick('Agent X-ray');
    await editor.pick('Start Server');
    await editor.page
      .locator('.part.panel')
      .getByText(/Discovered\s7\stools/)
      .waitFor();
    await editor.screenshot('mcp');
  });
});
