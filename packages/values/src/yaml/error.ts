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

/** The parser names the rule that failed, often indentation. This names the usual mistake behind it instead. */
export function explainFault(source: string, offset: number, reason: string): string {
  if (!/^(?:bad indentation|end of the stream or|expected ':'|can not read|missed comma)/.test(reason)) return reason;
  const lineStart = source.lastIndexOf('\n', offset - 1) + 1;
  const previousLineStart = source.lastIndexOf('\n', lineStart - 2) + 1;
  const character = source.charAt(offset);
  if (/(?:^|[:-])\xa0/m.test(source.slice(previousLineStart, offset + 2))) {
    return 'this line or the one before has a non-breaking space (U+00A0) where YAML needs an ordinary one';
  }
  if (/[@%`]/.test(character)) return `${character} cannot start a value unless it is in quotes`;
  if (character === ':') {
    return "a colon is not allowed here: put the value in quotes, or check the indentation and the ': ' of the line before";
  }
  return reason.startsWith('end of the stream') ? 'this does not line up with what comes before it' : reason;
}
