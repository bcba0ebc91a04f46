import { relative } from 'node:path';
import { root } from './project.mjs';

/** The outcome of a run: how many checks and tests passed, and the names of those that did not. */
export class Tally {
  passed = 0;
  failed = [];
  skipped = [];

  addCheck(name, hasPassed) {
    if (hasPassed) this.passed += 1;
    else this.failed.push(name);
  }

  /** Counts a Mocha JSON report. A run that crashed, or that failed outside any test, is a failure too. */
  addSuite(name, status, report) {
    const titles = (tests = []) =>
      tests.map(({ file, fullTitle }) => `${file ? relative(root, file) : name}: ${fullTitle}`);
    this.passed += report?.passes.length ?? 0;
    this.failed.push(...titles(report?.failures));
    this.skipped.push(...titles(report?.pending));
    if (!report) this.failed.push(`${name}: ended with status ${status} before it reported`);
    else if (status !== 0 && report.failures.length === 0) this.failed.push(`${name}: ended with status ${status}`);
  }

  toString() {
    return [
      ...this.skipped.map((title) => `skipped  ${title}`),
      ...this.failed.map((title) => `FAILED   ${title}`),
      `${this.passed} passed, ${this.failed.length} failed`,
    ].join('\n');
  }
}
