import {
  codeOf,
  type Dict,
  isDict,
  isList,
  isTruthy,
  MusterError,
  messageOf,
  repr,
  str,
  traverse,
  type Value,
} from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import type { StateHost } from './host.ts';
import type { Outcome } from './outcome.ts';
import { fillSlots } from './slots.ts';

type Host = Pick<StateHost<never>, 'call' | 'exitStatus' | 'exists'>;

function entriesOf(value: Value | undefined): Value[] {
  return isList(value) ? value : value === undefined || value === null ? [] : [value];
}

async function functionPasses(entry: Dict, host: Host): Promise<boolean> {
  const kwargs = new Map<string, Value>();
  for (const [key, value] of entry) kwargs.set(str(key), await fillSlots(value, host));
  const [fun, args, key] = ['fun', 'args', 'get_return'].map((name) => {
    const value = kwargs.get(name);
    kwargs.delete(name);
    return value;
  });
  if (!fun)
    throw new MusterError(
      'INVALID_CONDITION',
      `the condition ${repr(entry)} has no fun. Should the command be in quotes?`,
    );
  const { value, retcode } = await host.call(str(fun), { args: entriesOf(args), kwargs });
  return retcode === 0 && isTruthy(key ? (traverse(value, str(key)) ?? null) : value);
}

/** Whether an `onlyif` or `unless` stops the state. */
async function stops(
  kind: 'onlyif' | 'unless',
  given: Value | undefined,
  chunk: Chunk,
  host: Host,
  warnings: string[],
): Promise<boolean> {
  const entries = entriesOf(given);
  for (const entry of entries) {
    let passes = kind === 'onlyif';
    // YAML reads the commands `true` and `false` as booleans, and a template may have decided already.
    if (typeof entry === 'boolean') passes = entry;
    else if (isDict(entry) && entry.size > 0) passes = await functionPasses(entry, host);
    else if (typeof entry !== 'string')
      warnings.push(`${kind} takes a command or a function, so ${repr(entry)} has no effect`);
    else {
      try {
        passes = (await host.exitStatus(str(await fillSlots(entry, host)), chunk)) === 0;
      } catch (error) {
        if (codeOf(error) !== 'EXECUTION_FAILED') throw error;
        // Its folder or user may be one that an earlier state would have made.
        warnings.push(`The ${kind} command could not be started: ${messageOf(error)}`);
        return true;
      }
    }
    if (!passes) return kind === 'onlyif';
  }
  return kind === 'unless' && entries.length > 0;
}

/** The outcome of a state that `onlyif`, `unless` or `creates` keeps from running. */
export async function unmetCondition(
  chunk: Chunk,
  globals: ReadonlyMap<string, Value>,
  host: Host,
  warnings: string[],
): Promise<Outcome | undefined> {
  const skipped = (comment: string): Outcome => ({ result: true, comment, skippedBy: 'condition' });
  if (await stops('onlyif', globals.get('onlyif'), chunk, host, warnings)) return skipped('onlyif condition is false');
  if (await stops('unless', globals.get('unless'), chunk, host, warnings)) return skipped('unless condition is true');
  const paths = entriesOf(await fillSlots(globals.get('creates') ?? null, host)).map(str);
  if (paths.length === 0 || !paths.every((path) => host.exists(path))) return undefined;
  return skipped(`${paths.join(', ')} ${paths.length === 1 ? 'exists' : 'exist'}`);
}

/** Lets `check_cmd` decide the result. Changes that a dry run has not made cannot be checked. */
export async function checked(
  outcome: Outcome,
  chunk: Chunk,
  commands: Value | undefined,
  host: Host,
): Promise<Outcome> {
  const entries = entriesOf(commands);
  if (entries.length === 0 || outcome.result === null) return outcome;
  for (const command of entries) {
    const status = await host.exitStatus(str(command), chunk).catch(messageOf);
    if (status !== 0)
      return {
        ...outcome,
        result: false,
        comment: `${outcome.comment}\ncheck_cmd failed (${status}): ${str(command)}`,
      };
  }
  return { ...outcome, result: true, comment: `${outcome.comment}\ncheck_cmd passed` };
}
