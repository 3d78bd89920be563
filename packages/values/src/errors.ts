import type { ErrorCode } from './error-codes.ts';

/** A failure that a user can act on. Its message is shown as it is, without a stack. */
export class MusterError extends Error {
  /** Any text, since a relayed error may have a system's code, or one of a later release. */
  readonly code: string;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  /** For a failure that another process, or the system, has already given a code. */
  static relayed(code: string, message: string, options?: ErrorOptions): MusterError {
    return new MusterError(code as ErrorCode, message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a `MusterError` or of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
