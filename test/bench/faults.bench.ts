import { faultRun } from '../support/fault-run.ts';
import { tempDir } from '../support/home.ts';
import { report } from './report.ts';

// The same bundle starts 200 times, and only the first need compile it.
process.env.NODE_COMPILE_CACHE = tempDir('compiled');
const seed = Number(process.env.AGENT_XRAY_SEED) || 1;
const { kills, acknowledged, turnsDone, cuts, rerunsAsked, toolRuns } = await faultRun({ seed, kills: 200 });

// The run throws at the first loss or unasked repeat, so reaching this line is the result.
report('kill -9s survived', kills, { atLeast: 200, detail: `seed ${seed}` });
report('acknowledged actions, all kept', acknowledged);
report('turns finished', turnsDone, { detail: `after ${cuts} cuts` });
report('tool runs, all authorized', toolRuns, { detail: `${rerunsAsked} asked about before a second run` });
