import { ExecutionError } from '@muster/host';
import { blankable, type Observer } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { type RuleTest, recogniser } from './listed-form.ts';
import type { Chain, Place, Table } from './ruleset.ts';

/** What an edit needs and the rule set lacks, in words. */
export interface Lack {
  readonly lack: string;
}

/** Gives the commands that would make a table as it should be, which are none if it is. */
export type Edit = (table: Table | undefined, runtime: Observer) => Promise<string[] | Lack>;

export interface ChainPlace extends Place {
  readonly chain: string;
}

const word = t.text.refined('one word', (text) => /^\w+$/.exec(text)?.[0]);

export const baseChain = {
  table_type: blankable(word).about('For a base chain: filter, nat or route.'),
  hook: blankable(t.text.refined('a hook', (text) => /^\w+( device [\w."-]+)?$/.exec(text)?.[0])),
  priority: t.text.refined('a priority', (text) => /^(-?\d+|[a-z]+( ?[+-] ?\d+)?)$/.exec(text)?.[0]).optional(),
};

export const handle = blankable(
  t.text.refined('the handle of a rule', (text) => (/^\d+$/.test(text) ? Number(text) : undefined)),
).about('The handle of a rule, as nft --handle lists it.');

export const policy = t.text.refined('accept or drop', (text) => /^(accept|drop)$/.exec(text.toLowerCase())?.[0]);

const tablePath = ({ family, table }: Place): string => `${family} ${table}`;
const chainPath = (place: ChainPlace): string => `${tablePath(place)} ${place.chain}`;
const noTable = (place: Place): Lack => ({ lack: `There is no table ${tablePath(place)}` });

function onChain(place: ChainPlace, edit: (chain: Chain, table: Table, runtime: Observer) => ReturnType<Edit>): Edit {
  return async (table, runtime) => {
    if (!table) return noTable(place);
    const chain = table.chains.get(place.chain);
    return chain ? edit(chain, table, runtime) : { lack: `The table ${tablePath(place)} has no chain ${place.chain}` };
  };
}

/** For an edit that removes: what does not exist is as it should be. */
export function ifPresent(edit: Edit): Edit {
  return async (table, runtime) => {
    const commands = await edit(table, runtime);
    return 'lack' in commands ? [] : commands;
  };
}

export function addTable(place: Place): Edit {
  return async (table) => (table ? [] : [`add table ${tablePath(place)}`]);
}

export function deleteTable(place: Place): Edit {
  return async (table) => (table ? [`delete table ${tablePath(place)}`] : noTable(place));
}

export function addChain(place: ChainPlace, { table_type, hook, priority }: InferFields<typeof baseChain>): Edit {
  const isBase = Boolean(table_type && hook && priority);
  if (!isBase && (table_type || hook || Number(priority ?? 0) !== 0))
    throw new ExecutionError('a base chain needs all of table_type, hook and priority');
  const body = isBase ? ` { type ${table_type} hook ${hook} priority ${priority}; }` : '';
  return async (table) => {
    if (!table) return noTable(place);
    return table.chains.has(place.chain) ? [] : [`add chain ${chainPath(place)}${body}`];
  };
}

export function deleteChain(place: ChainPlace): Edit {
  return onChain(place, async () => [`flush chain ${chainPath(place)}`, `delete chain ${chainPath(place)}`]);
}

export function setPolicy(place: ChainPlace, wanted: string): Edit {
  return onChain(place, async ({ base, policy }) => {
    if (!base) throw new ExecutionError(`the chain ${chainPath(place)} has no hook, and so no policy`);
    return policy === wanted ? [] : [`add chain ${chainPath(place)} { ${base}; policy ${wanted}; }`];
  });
}

export function flush(place: Place, chain: string | undefined): Edit {
  if (chain !== undefined)
    return onChain({ ...place, chain }, async ({ rules }) =>
      rules.length > 0 ? [`flush chain ${chainPath({ ...place, chain })}`] : [],
    );
  return async (table) => {
    if (!table) return noTable(place);
    return [...table.chains.values()].some(({ rules }) => rules.length > 0) ? [`flush table ${tablePath(place)}`] : [];
  };
}

export function ruleCommand(verb: string, place: ChainPlace, rule: string, position?: number): string {
  return `${verb} rule ${chainPath(place)} ${position ? `position ${position} ` : ''}${rule}`;
}

export function addRule(verb: 'add' | 'insert', place: ChainPlace, rule: string, position?: number): Edit {
  if (rule === '') throw new ExecutionError('the rule is empty');
  return onChain(place, async ({ rules }, table, runtime) => {
    const isCopy = await recogniser(runtime, place, table, rule);
    if (!isCopy) return { lack: `The rule '${rule}' names a chain or set that the table ${tablePath(place)} lacks` };
    return rules.some(isCopy) ? [] : [ruleCommand(verb, place, rule, position)];
  });
}

/** The handles of a rule's copies. Without a rule, those of all. */
export async function handlesOf(
  runtime: Observer,
  place: ChainPlace,
  table: Table,
  rule: string,
): Promise<(number | undefined)[]> {
  const isCopy: RuleTest | undefined = rule === '' ? () => true : await recogniser(runtime, place, table, rule);
  const rules = table.chains.get(place.chain)?.rules ?? [];
  return isCopy ? rules.filter(isCopy).map(({ handle }) => handle) : [];
}

export function deleteRule(place: ChainPlace, rule: string, position: number | undefined): Edit {
  if (rule === '' && !position) throw new ExecutionError('give a rule or a position');
  return onChain(place, async (_, table, runtime) =>
    (await handlesOf(runtime, place, table, rule))
      .filter((each) => !position || each === position)
      .map((each) => `delete rule ${chainPath(place)} handle ${each}`),
  );
}
