import { absolutePath } from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  type NamedStep,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  spelledTruth,
  withoutTool,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import {
  addChain,
  addRule,
  addTable,
  baseChain,
  deleteChain,
  deleteRule,
  deleteTable,
  type Edit,
  flush,
  handle,
  ifPresent,
  policy,
  setPolicy,
} from './edits.ts';
import { ruleText } from './rule-text.ts';
import { type Chain, family, identifier, type Place, readTable, runNft, tableIn } from './ruleset.ts';
import { savedFile, saveRuleset } from './saving.ts';

const common = {
  name: t.text,
  family,
  save: t
    .custom<boolean | string>('True, False or a path', (value) =>
      typeof value === 'string' && value.startsWith('/') ? value : spelledTruth(value),
    )
    .default(false)
    .about('Saves the whole rule set, by default in /etc/nftables.'),
  save_filename: blankable(absolutePath),
};

async function planEdit(args: InferFields<typeof common> & Place, context: PlanContext, edit: Edit): Promise<Plan> {
  const obstacle = withoutTool(context, 'nft');
  if (obstacle) return obstacle;
  const commands = await edit(await readTable(context, args), context);
  if ('lack' in commands) return blocked(commands.lack);
  const file = args.save && savedFile(args.save === true ? args.save_filename : args.save);
  const saving = (path: string, changes: NamedStep['changes']): NamedStep => ({
    verb: `saved in ${path}`,
    changes,
    apply: async (acting) => void (await saveRuleset(acting, path)),
  });
  if (commands.length > 0) {
    // Salt files every change of nftables under this key.
    const changes = { locale: args.name };
    return planSteps(`nft ${commands.join('; ')}`, [
      { verb: 'run', changes, apply: (acting) => runNft(acting, commands) },
      file ? saving(file, changes) : undefined,
    ]);
  }
  if (file) {
    // Only this state's own part counts, so that rules which come and go do not make it save on every run.
    const saved = tableIn(context.host.readSystemFile(file), args);
    const unsaved = await edit(saved, context).catch(() => ({ lack: 'The saved table is of no use' }));
    if ('lack' in unsaved || unsaved.length > 0) return planSteps('The rule set', [saving(file, { saved: file })]);
  }
  return unchanged(`${args.name} is as it should be`);
}

/** The kernel cannot move a chain to another hook or priority. */
function hookProblem(
  chain: Chain | undefined,
  { table_type, hook, priority = '' }: InferFields<typeof baseChain>,
): string | undefined {
  if (!chain || !hook) return undefined;
  const base = chain.base?.replaceAll('"', '') ?? 'no hook';
  const isSame =
    base.startsWith(`type ${table_type} hook ${hook.replaceAll('"', '')} `) &&
    (Number.isNaN(Number(priority)) || base.endsWith(` priority ${priority}`));
  return isSame ? undefined : `The chain has ${base}. To change that, remove it with nftables.chain_absent first.`;
}

export function nftablesStates(): State[] {
  const table = identifier.default('filter');
  const named = { ...common, name: identifier };
  const chained = { ...common, table, chain: identifier };
  const rule = { params: { ...chained, position: handle }, keywords: true };
  return [
    defineState({
      name: 'nftables.table_present',
      summary: 'Make sure that a table exists.',
      params: named,
      plan(args, context) {
        const place = { ...args, table: args.name };
        return planEdit(place, context, addTable(place));
      },
    }),
    defineState({
      name: 'nftables.table_absent',
      summary: 'Make sure that a table does not exist.',
      params: named,
      plan(args, context) {
        const place = { ...args, table: args.name };
        return planEdit(place, context, ifPresent(deleteTable(place)));
      },
    }),
    defineState({
      name: 'nftables.chain_present',
      summary: 'Make sure that a chain exists.',
      params: { ...named, table, ...baseChain },
      plan(args, context) {
        const add = addChain({ ...args, chain: args.name }, args);
        return planEdit(args, context, async (found, runtime) => {
          const lack = hookProblem(found?.chains.get(args.name), args);
          return lack ? { lack } : add(found, runtime);
        });
      },
    }),
    defineState({
      name: 'nftables.chain_absent',
      summary: 'Make sure that a chain does not exist. One that a rule jumps to stays, with its rules.',
      params: { ...named, table },
      plan: (args, context) => planEdit(args, context, ifPresent(deleteChain({ ...args, chain: args.name }))),
    }),
    defineState({
      name: 'nftables.append',
      summary: 'Make sure that a chain has a rule, adding it last. Further arguments describe the rule.',
      ...rule,
      plan: (args, context) => planEdit(args, context, addRule('add', args, ruleText(args.keywords, args.family))),
    }),
    defineState({
      name: 'nftables.insert',
      summary: 'The same, adding it first, or before the rule whose handle is position.',
      ...rule,
      plan: (args, context) =>
        planEdit(args, context, addRule('insert', args, ruleText(args.keywords, args.family), args.position)),
    }),
    defineState({
      name: 'nftables.delete',
      summary: 'Make sure that a chain has no copy of a rule.',
      ...rule,
      plan: (args, context) =>
        planEdit(args, context, ifPresent(deleteRule(args, ruleText(args.keywords, args.family), args.position))),
    }),
    defineState({
      name: 'nftables.set_policy',
      summary: "Set a base chain's policy.",
      params: { ...chained, policy },
      plan: (args, context) => planEdit(args, context, setPolicy(args, args.policy)),
    }),
    defineState({
      name: 'nftables.flush',
      summary: 'Remove the rules of a chain, or of the whole table.',
      params: {
        ...common,
        table,
        chain: identifier.optional().ifEmpty(''),
        ignore_absence: flag.default(false).about('Succeeds if the table or chain does not exist.'),
      },
      plan(args, context) {
        if (args.chain === '') return failed('chain is empty. Leave it out to flush the whole table');
        const edit = flush(args, args.chain);
        return planEdit(args, context, args.ignore_absence ? ifPresent(edit) : edit);
      },
    }),
  ];
}
