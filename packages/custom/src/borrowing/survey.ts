import { spawnSync } from 'node:child_process';
import { ExecutionError } from '@muster/host';
import type { BorrowedKind } from '@muster/runtime';
import { type Infer, messageOf, parseJson, t } from '@muster/values';
import { saltInterpreter } from '../python/process.ts';

const TIMEOUT_MS = 120_000;

const finding = t.record({
  /** Salt with its release, or an extension. */
  origin: t.string,
  /** Whether its module loads on this machine. */
  loads: t.boolean,
  /** Those that it cannot load without. */
  libraries: t.list(t.string),
});
export type Finding = Infer<typeof finding>;

/** Which of these functions an installed Salt has. It imports their modules, and calls none. `functions` are Muster's. */
export function surveySalt(
  python: string,
  wanted: readonly (readonly [BorrowedKind, string])[],
  functions: readonly string[],
): (Finding | undefined)[] {
  const { program, args, name } = saltInterpreter(python, 'survey');
  const input = JSON.stringify({ wanted, functions });
  const { error, status, stdout, stderr } = spawnSync(program, args, { input, encoding: 'utf8', timeout: TIMEOUT_MS });
  if (status !== 0)
    throw new ExecutionError(`${name} failed: ${stderr?.trim().split('\n').at(-1) || messageOf(error)}`);
  return t.list(finding.optional()).read(parseJson(stdout));
}
