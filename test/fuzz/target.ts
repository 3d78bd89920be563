import { MusterError } from '@muster/values';

export interface FuzzTarget {
  /** The source files whose coverage guides the fuzzer. */
  readonly covers: RegExp;
  readonly seeds: readonly (string | Buffer)[];
  /** The fuzzer's dictionary. */
  readonly words: readonly (string | Buffer)[];
  /** Whatever this throws is a finding. */
  check(input: Buffer): void | Promise<void>;
}

/** The result, or nothing if the input was refused with one of our own errors. */
export function unlessRefused<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof MusterError) return undefined;
    throw error;
  }
}

export function hex(digits: string): Buffer {
  return Buffer.from(digits.replaceAll(' ', ''), 'hex');
}
