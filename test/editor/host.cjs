// The editor loads this file into its extension host and calls `run`. See run.ts for the other side.
exports.run = async () => {
  const { default: Mocha } = await import('mocha');
  const { files, report, timeoutMs } = JSON.parse(process.env.AGENT_XRAY_TEST_PLAN);
  const mocha = new Mocha({
    timeout: timeoutMs,
    forbidOnly: true,
    reporter: 'json',
    reporterOption: { output: report },
  });
  for (const file of files) mocha.addFile(file);
  await mocha.loadFilesAsync();
  await new Promise((resolve) => mocha.run(resolve));
};
