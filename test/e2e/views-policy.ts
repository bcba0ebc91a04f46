import assert from 'node:assert/strict';

/** Goes last, since it judges all that the editor has shown. */
export function describePolicy(stage) {
  describe('every view that was shown', () => {
    it('has thrown nothing, and broken no rule of its content security policy', () => {
      assert.deepEqual(
        stage.editor.errors.filter((error) => /Content Security Policy|dist\/webview/.test(error)),
        [],
      );
    });
  });
}
