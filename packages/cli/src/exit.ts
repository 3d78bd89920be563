import { codeOf, type ErrorCode, MusterError } from '@muster/values';

/** Every exit code of every command. The table in docs/reference/commands.md is tested against this one. */
export const EXIT = {
  ok: 0,
  failed: 1,
  noTarget: 2,
  incomplete: 42,
  usage: 64,
  denied: 77,
  interrupted: 130,
  terminated: 143,
  unknownFunction: 255,
} as const;

export class UsageError extends MusterError {
  constructor(message: string) {
    super('USAGE', message);
  }
}

const EXIT_BY_ERROR: Record<string, number> = {
  USAGE: EXIT.usage,
  INCOMPLETE_COMMAND: EXIT.incomplete,
  NO_MATCH: EXIT.noTarget,
  INVALID_TARGET: EXIT.noTarget,
  PERMISSION_DENIED: EXIT.denied,
  NOT_ALLOWED: EXIT.denied,
  NOT_LOGGED_IN: EXIT.denied,
  TOO_MANY_LOGINS: EXIT.denied,
  KEY_REJECTED: EXIT.denied,
} satisfies Partial<Record<ErrorCode, number>>;

export function exitCodeOf(error: unknown): number {
  return EXIT_BY_ERROR[codeOf(error) ?? ''] ?? EXIT.failed;
}

/** A function's own code as an exit code. Only eight bits arrive, and 256 must not read as success. */
export function passedThrough(retcode: number): number {
  return retcode === 0 ? EXIT.ok : retcode & 0xff || EXIT.failed;
}
