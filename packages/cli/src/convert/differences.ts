import { type Dict, dict, dumpJson, isDict, isList, str, type Value } from '@muster/values';

/** What one dry run says of a state. */
export interface Verdict {
  readonly result: Value;
  readonly changes: Value;
  readonly comment: string;
}

export interface Difference {
  readonly state: string;
  readonly id: string;
  readonly name: string;
  readonly sls: string;
  /** It has no values in it, and so reads alike on machines that differ alike. */
  readonly summary: string;
  readonly salt: Verdict | undefined;
  readonly muster: Verdict | undefined;
}

export interface Comparison {
  /** How many states there are in either run. */
  readonly states: number;
  /** How many fail in both, and so prove nothing. */
  readonly failing: number;
  readonly differences: readonly Difference[];
  /** Why there was nothing to compare. */
  readonly problem?: string | undefined;
}

/** What both give when no top file matches. */
const NO_STATES = 'no_|-states_|-states_|-None';

/** Equal for values that differ only in the order of keys, or as a tuple does from a list. */
function canonical(value: Value | undefined): string {
  if (value instanceof Uint8Array) return canonical(Buffer.from(value).toString('latin1'));
  if (isList(value)) return `[${value.map(canonical)}]`;
  if (!isDict(value)) return dumpJson(value ?? null);
  return `{${[...value].map(([key, member]) => `${dumpJson(str(key))}:${canonical(member)}`).sort()}}`;
}

function verdictOf(state: Dict | undefined): Verdict | undefined {
  if (!state) return undefined;
  const comment = [state.get('comment') ?? ''].flat().map(str).join('\n');
  return { result: state.get('result') ?? null, changes: state.get('changes') ?? dict(), comment };
}

function wouldDo({ result }: Verdict): string {
  return result === null ? 'would change it' : result === true ? 'succeeds' : 'fails';
}

function summaryOf(salt: Verdict | undefined, muster: Verdict | undefined): string | undefined {
  if (!salt || !muster) return `only ${salt ? 'Salt' : 'Muster'} has this state`;
  if (salt.result !== muster.result) return `Salt ${wouldDo(salt)}, and Muster ${wouldDo(muster)}`;
  return canonical(salt.changes) === canonical(muster.changes) ? undefined : 'the changes differ';
}

/** Nothing unless the return is that of a run whose states were compiled. */
function statesIn(returned: Value): Map<string, Dict> | undefined {
  if (!isDict(returned)) return undefined;
  const states = [...returned].flatMap(([key, state]) => (isDict(state) ? [[str(key), state] as const] : []));
  return states.length === returned.size ? new Map(states.filter(([key]) => key !== NO_STATES)) : undefined;
}

/** Each argument is what `state.apply test=True` has returned. */
export function compareRuns(ofSalt: Value, ofMuster: Value): Comparison {
  const [salts, musters] = [statesIn(ofSalt), statesIn(ofMuster)];
  if (!salts || !musters) {
    const complaint = (who: string, returned: Value): string =>
      `${who} ran no state: ${[returned].flat().map(str).join('\n')}`;
    const problems = [salts ? [] : complaint('Salt', ofSalt), musters ? [] : complaint('Muster', ofMuster)];
    return { states: 0, failing: 0, differences: [], problem: problems.flat().join('\n') };
  }
  const keys = [...new Set([...salts.keys(), ...musters.keys()])];
  const differences = keys.flatMap((key): Difference[] => {
    const [salt, muster] = [verdictOf(salts.get(key)), verdictOf(musters.get(key))];
    const summary = summaryOf(salt, muster);
    const [module, id = '', ...rest] = key.split('_|-');
    const sls = str((salts.get(key) ?? musters.get(key))?.get('__sls__') ?? '');
    const state = `${module}.${rest.pop()}`;
    return summary === undefined ? [] : [{ state, id, name: rest.join('_|-'), sls, summary, salt, muster }];
  });
  const fails = (key: string): boolean => [salts, musters].every((run) => run.get(key)?.get('result') === false);
  return { states: keys.length, failing: keys.filter(fails).length, differences };
}
