import { MusterError } from '../errors.ts';

export class YamlError extends MusterError {
  /** `line` and `column` count from 1. */
  constructor(
    readonly problem: string,
    readonly line: number,
    readonly column: number,
    readonly file?: string,
  ) {
    super(
      'INVALID_YAML',
      `${file === undefined ? 'Invalid YAML at' : `${file},`} line ${line}, column ${column}: ${problem}`,
    );
  }
}
