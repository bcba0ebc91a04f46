import Mocha from 'mocha';

/** Mocha's usual report on the terminal, and its JSON report in the file that `--reporter-option output=` names. */
export default class SpecAndJson extends Mocha.reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    new Mocha.reporters.JSON(runner, options);
  }
}
