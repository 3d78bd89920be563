import { ExecutionError, StoredDict } from '@muster/host';
import type { MineEntry } from '@muster/protocol';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, orElse } from '@muster/runtime';
import { type Dict, isDict, isList, messageOf, str, t, type Value } from '@muster/values';
import { matches } from '../match/index.ts';
import { mineFunctionsOf } from './settings.ts';

/** Without a master, a minion has a mine of its own. */
const ownMine = ({ config }: FunctionContext): StoredDict => new StoredDict(config, 'mine');

async function publish(context: FunctionContext, entries: MineEntry[], clear: boolean): Promise<true> {
  await (context.services.master?.call('mine.set', { entries, clear }) ??
    ownMine(context).edit((values) => {
      if (clear) values.clear();
      for (const { name, value } of entries) values.set(name, value);
    }));
  return true;
}

/** `given` is a dictionary of keywords, or a list of arguments in which dictionaries hold keywords. */
async function entryOf(context: FunctionContext, name: string, given: Value): Promise<MineEntry> {
  const items = isList(given) ? given : given === null ? [] : [given];
  const kwargs = new Map(
    items.filter(isDict).flatMap((item) => [...item].map(([key, value]): [string, Value] => [str(key), value])),
  );
  const [fun = name, allow_tgt, allow_tgt_type = 'glob'] = ['mine_function', 'allow_tgt', 'allow_tgt_type'].map(
    (key) => {
      const value = kwargs.get(key) ?? undefined;
      kwargs.delete(key);
      return value;
    },
  );
  const value = await context.call(str(fun), { args: items.filter((item) => !isDict(item)), kwargs });
  return { name, value, allow_tgt, allow_tgt_type: str(allow_tgt_type) };
}

function entryOrFalse(context: FunctionContext, name: string, given: Value): Promise<MineEntry | false> {
  return orElse(context, false, () =>
    entryOf(context, name, given).catch((error) => {
      throw new ExecutionError(`The mine function ${name} failed: ${messageOf(error)}`);
    }),
  );
}

async function valuesOf(context: FunctionContext, name: string, tgt: Value, tgt_type: string): Promise<Dict> {
  const { config, services } = context;
  if (services.master) return services.master.call('mine.get', { name, tgt, tgt_type });
  const value = ownMine(context).read().get(name);
  const isTargeted = matches(context, tgt, tgt_type);
  return new Map(value !== undefined && isTargeted ? [[config.id, value]] : []);
}

export function mineFunctions(): ExecutionFunction[] {
  const configured = ({ config, grains, pillar }: FunctionContext): Dict =>
    mineFunctionsOf(config.mine_functions, grains, pillar);
  return [
    defineFunction({
      name: 'mine.update',
      summary: 'Publish the returns of the mine_functions.',
      params: { clear: flag.default(false).about('Withdraws all else.'), mine_functions: t.dict.optional() },
      async run({ clear, mine_functions }, context) {
        const entries: MineEntry[] = [];
        for (const [name, given] of mine_functions ?? configured(context)) {
          const entry = await entryOrFalse(context, str(name), given);
          if (entry) entries.push(entry);
        }
        return publish(context, entries, clear);
      },
    }),
    defineFunction({
      name: 'mine.send',
      forwardsTo: 'function',
      summary: "Publish a function's return. With mine_function, the name is only a name.",
      example: "addresses mine_function=network.ip_addrs allow_tgt='lb*'",
      params: { name: t.text },
      rest: t.any,
      keywords: true,
      async run({ name, rest, keywords }, context) {
        const entry = await entryOrFalse(context, name, [...rest, keywords]);
        return entry && publish(context, [entry], false);
      },
    }),
    defineFunction({
      name: 'mine.get',
      hasSecretReturn: true,
      summary: 'Give what the targeted minions have published under a name, or under several.',
      example: "'web*' network.ip_addrs",
      params: { tgt: t.any, fun: t.any, tgt_type: t.text.defaultIfEmpty('glob'), exclude_minion: flag.default(false) },
      options: { expr_form: t.text.optional() },
      async run({ tgt, fun, tgt_type, expr_form, exclude_minion }, context) {
        const names = isList(fun) ? fun.map(str) : str(fun).split(',');
        const found: Dict = new Map();
        for (const name of names) {
          const values = await valuesOf(context, name, tgt, expr_form ?? tgt_type);
          if (exclude_minion) values.delete(context.config.id);
          if (!isList(fun) && names.length === 1) return values;
          if (values.size > 0) found.set(name, values);
        }
        return found;
      },
    }),
    defineFunction({
      name: 'mine.delete',
      summary: 'Withdraw what this minion has published under a name.',
      example: 'addresses',
      params: { fun: t.text },
      run: ({ fun }, context) =>
        (
          context.services.master?.call('mine.delete', { name: fun }) ??
          ownMine(context).edit((values) => void values.delete(fun))
        ).then(() => true),
    }),
    defineFunction({
      name: 'mine.flush',
      summary: 'Withdraw all that this minion has published.',
      run: (_, context) => publish(context, [], true),
    }),
    defineFunction({
      name: 'mine.valid',
      hasSecretReturn: true,
      summary: 'Give the mine_functions.',
      run: (_, context) => configured(context),
    }),
  ];
}
