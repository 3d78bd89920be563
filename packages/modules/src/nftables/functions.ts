import { absolutePath, ExecutionError, linesOf, lookThrough } from '@muster/host';
import {
  blankable,
  defineFunction,
  type ExecutionFunction,
  each,
  type FunctionContext,
  flag,
  moot,
  orReason,
  succeeds,
} from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import {
  addChain,
  addRule,
  addTable,
  baseChain,
  type ChainPlace,
  deleteChain,
  deleteRule,
  deleteTable,
  type Edit,
  flush,
  handle,
  handlesOf,
  policy,
  ruleCommand,
  setPolicy,
} from './edits.ts';
import { checkedRule, ruleText } from './rule-text.ts';
import { askNft, family, identifier, type Place, readTable, runNft } from './ruleset.ts';
import { savedFile, saveRuleset } from './saving.ts';

const table = identifier.default('filter');
const rule = t.text.refined('a rule', (text) => checkedRule(text) || undefined);
const tabled = { example: 'filter', params: { table: identifier, family } };
const chained = { example: 'filter input', params: { table, chain: identifier, family } };
const ruled = {
  example: "filter input rule='tcp dport 22 accept'",
  params: { table, chain: identifier, rule, family },
};

/** Gives the commands that it ran. */
async function carryOut(context: FunctionContext, place: Place, edit: Edit): Promise<string[]> {
  const commands = await edit(await readTable(context, place), context);
  if ('lack' in commands) throw new ExecutionError(commands.lack);
  if (commands.length > 0) await runNft(context, commands);
  return commands;
}

/** Salt's report of an edit. `idle` is its result when there was nothing to do. */
async function reported(context: FunctionContext, place: Place, edit: Edit, idle: boolean): Promise<Plain> {
  const outcome = await orReason(context, () => carryOut(context, place, edit));
  if (typeof outcome === 'string') return { result: false, comment: outcome };
  if (outcome.length === 0) return { result: idle, comment: 'Nothing had to be changed' };
  return { result: true, comment: `Ran nft ${outcome.join('; ')}` };
}

function existence(subject: string, result: boolean): { result: boolean; comment: string } {
  return { result, comment: `${subject} ${result ? 'exists' : 'does not exist'}` };
}

async function findRule(context: FunctionContext, place: ChainPlace & { readonly rule: string }) {
  const found = await readTable(context, place);
  const [first] = found ? await handlesOf(context, place, found, place.rule) : [];
  return { first, report: existence(`The rule '${place.rule}' in ${place.table} ${place.chain}`, first !== undefined) };
}

async function listed(context: FunctionContext, ...words: string[]): Promise<Record<string, Plain>[]> {
  return JSON.parse(await askNft(context, '--json', '--numeric', 'list', ...words)).nftables;
}

function readers(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'nftables.version',
      summary: 'Give the version of nft.',
      run: async (_, context) => (await askNft(context, '--version')).split(' ')[1] ?? '',
    }),
    defineFunction({
      name: 'nftables.build_rule',
      summary: 'Give the rule that the arguments of nftables.append describe.',
      example: 'proto=tcp dport=22 jump=accept',
      params: {
        table: identifier.optional(),
        chain: identifier.optional(),
        command: identifier.optional().about('With full: such as add or insert.'),
        position: handle,
        full: flag.optional().about('Gives the whole command.'),
        family,
      },
      options: each('name save', moot('They belong to the state, and are no part of a rule.')),
      keywords: true,
      readOnly: true,
      run({ table, chain, command, position, full, family, keywords }) {
        const built = { comment: 'Successfully built rule', rule: ruleText(keywords, family), result: true };
        if (!full) return built;
        if (!table || !chain || !command) throw new ExecutionError('full needs table, chain and command');
        const verb = command.toLowerCase();
        const place = verb === 'insert' ? position : undefined;
        return { ...built, rule: `nft ${ruleCommand(verb, { family, table, chain }, built.rule, place)}` };
      },
    }),
    defineFunction({
      name: 'nftables.list_tables',
      summary: 'List the tables of a family.',
      params: { family },
      run: async (args, context) => (await listed(context, 'tables', args.family)).flatMap((item) => item.table ?? []),
    }),
    defineFunction({
      name: 'nftables.get_rules',
      summary: "Give nft's listing of each table of a family.",
      params: { family },
      run: async (args, context) =>
        (await askNft(context, '--numeric', 'list', 'ruleset', args.family)).match(/^table .*?^\}$/gms) ?? [],
    }),
    defineFunction({
      name: 'nftables.get_rules_json',
      summary: "Give the tables, chains and rules of a family in nft's JSON form.",
      params: { family },
      run: (args, context) => listed(context, 'ruleset', args.family),
    }),
    defineFunction({
      name: 'nftables.get_saved_rules',
      summary: 'Give the lines of the saved rule set, without comments.',
      params: { conf_file: blankable(absolutePath) },
      run({ conf_file }, { host }) {
        const file = savedFile(conf_file);
        if (!lookThrough(file)) throw new ExecutionError(`${file} does not exist`);
        return linesOf(host.readSystemFile(file)).filter((line) => /^\s*[^\s#]/.test(line));
      },
    }),
    defineFunction({
      name: 'nftables.check_table',
      summary: 'Tell whether a table exists.',
      ...tabled,
      run: async (args, context) =>
        existence(`The table ${args.table}`, (await readTable(context, args)) !== undefined),
    }),
    defineFunction({
      name: 'nftables.check_chain',
      summary: 'Tell whether a chain exists.',
      ...chained,
      run: async (args, context) =>
        existence(`The chain ${args.chain}`, (await readTable(context, args))?.chains.has(args.chain) ?? false),
    }),
    defineFunction({
      name: 'nftables.check',
      summary: 'Tell whether a chain has a rule.',
      ...ruled,
      run: async (args, context) => (await findRule(context, args)).report,
    }),
    defineFunction({
      name: 'nftables.get_rule_handle',
      summary: 'Give the handle of a rule.',
      ...ruled,
      async run(args, context) {
        const { first, report } = await findRule(context, args);
        return first === undefined ? report : { result: true, handle: String(first) };
      },
    }),
    defineFunction({
      name: 'nftables.get_policy',
      summary: "Give a base chain's policy, or None.",
      ...chained,
      run: async (args, context) => (await readTable(context, args))?.chains.get(args.chain)?.policy ?? null,
    }),
  ];
}

export function nftablesFunctions(): ExecutionFunction[] {
  return [
    ...readers(),
    defineFunction({
      name: 'nftables.new_table',
      summary: 'Create a table.',
      ...tabled,
      run: (args, context) => reported(context, args, addTable(args), true),
    }),
    defineFunction({
      name: 'nftables.delete_table',
      summary: 'Delete a table with all that it holds.',
      ...tabled,
      run: (args, context) => reported(context, args, deleteTable(args), false),
    }),
    defineFunction({
      name: 'nftables.new_chain',
      summary: 'Create a chain. The result is False if it exists.',
      example: 'filter input filter input 0',
      params: { table, chain: identifier, ...baseChain, family },
      run: (args, context) => reported(context, args, addChain(args, args), false),
    }),
    defineFunction({
      name: 'nftables.delete_chain',
      summary: 'Delete a chain with its rules.',
      ...chained,
      run: (args, context) => reported(context, args, deleteChain(args), false),
    }),
    defineFunction({
      name: 'nftables.append',
      summary: 'Add a rule at the end of a chain. The result is False if the chain has it.',
      ...ruled,
      run: (args, context) => reported(context, args, addRule('add', args, args.rule), false),
    }),
    defineFunction({
      name: 'nftables.insert',
      summary: 'The same, adding it first, or before the rule whose handle is position.',
      example: ruled.example,
      params: { table, chain: identifier, position: handle, rule, family },
      run: (args, context) => reported(context, args, addRule('insert', args, args.rule, args.position), false),
    }),
    defineFunction({
      name: 'nftables.delete',
      summary: 'Remove a rule, given by its handle or its words.',
      example: ruled.example,
      params: { table: identifier, chain: identifier, position: handle, rule: blankable(rule), family },
      run: (args, context) => reported(context, args, deleteRule(args, args.rule ?? '', args.position), false),
    }),
    defineFunction({
      name: 'nftables.flush',
      summary: 'Remove the rules of a chain, or of the whole table.',
      params: { table, chain: blankable(identifier), family },
      run: (args, context) => reported(context, args, flush(args, args.chain), true),
    }),
    defineFunction({
      name: 'nftables.set_policy',
      summary: "Set a base chain's policy.",
      example: 'filter input drop',
      params: { table, chain: identifier, policy, family },
      run: (args, context) => succeeds(context, () => carryOut(context, args, setPolicy(args, args.policy))),
    }),
    defineFunction({
      name: 'nftables.save',
      summary: 'Save the whole rule set, by default in /etc/nftables, and give what was written.',
      params: { filename: blankable(absolutePath), family: moot('Every family is saved, in Salt too.') },
      run: ({ filename }, context) => saveRuleset(context, savedFile(filename)),
    }),
  ];
}
