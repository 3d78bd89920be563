import { oneWord } from '@muster/host';
import {
  blankable,
  defineState,
  type MinionRuntime,
  type NamedStep,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  spelledTruth,
  unsupported,
  withoutTool,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import {
  askIptables,
  deleteRule,
  family,
  hasRule,
  iptables,
  isSaved,
  policyOf,
  programOf,
  rulesFile,
  ruleWords,
  saveRules,
} from './rules.ts';

const common = {
  name: t.text,
  table: oneWord.default('filter'),
  family,
  save: t
    .custom<boolean | string>('True, False or a path', (value) =>
      typeof value === 'string' && value.startsWith('/') ? value : spelledTruth(value),
    )
    .default(false)
    .about('Saves the rules for the next boot.'),
};

type Common = InferFields<typeof common>;

type Action = (acting: MinionRuntime) => Promise<unknown>;

/**
 * `wanted` gives the words that would bring the change about, or nothing if none is needed. `actionsFor` is for a change
 * that takes more than running them once.
 */
async function planRules(
  args: Common,
  context: PlanContext,
  wanted: () => Promise<string[] | undefined>,
  actionsFor = async (words: string[]): Promise<Action[]> => [(acting) => iptables(acting, args, words)],
): Promise<Plan> {
  const obstacle = withoutTool(context, programOf(args.family));
  if (obstacle) return obstacle;
  const words = await wanted();
  const file = args.save === true ? rulesFile(context, args.family) : args.save;
  const saveTo = (path: string) => (acting: MinionRuntime) => saveRules(acting, args.family, path);
  if (words) {
    const actions = [...(await actionsFor(words)), ...(file ? [saveTo(file)] : [])];
    // Salt files every change of iptables under this key.
    const changes = { locale: args.name };
    return planSteps(
      `${programOf(args.family)} -t ${args.table} ${words.join(' ')}`,
      actions.map((act): NamedStep => ({ verb: 'run', changes, apply: async (acting) => void (await act(acting)) })),
    );
  }
  if (file && !(await isSaved(context, args.family, file)))
    return planSteps(file, [{ verb: 'brought up to date', changes: { saved: file }, apply: saveTo(file) }]);
  return unchanged(`${args.name} is as it should be`);
}

export function iptablesStates(): State[] {
  const position = t.text.refined('a whole number', (text) => (/^-?\d+$/.test(text) ? Number(text) : undefined));
  const rule = {
    params: {
      ...common,
      chain: oneWord,
      position: blankable(position),
      rules: unsupported(null, 'Give each rule a state of its own.'),
    },
    keywords: true,
  };
  const has = async (context: PlanContext, args: Common, words: string[]): Promise<boolean> =>
    (await askIptables(context, args, words)) !== undefined;
  const countRules = async (context: PlanContext, args: Common, chain: string[]): Promise<number> =>
    (await askIptables(context, args, ['-S', ...chain]))?.match(/^-A /gm)?.length ?? 0;
  return [
    defineState({
      name: 'iptables.append',
      summary: "Make sure that a chain has a rule, adding it last. Further arguments are iptables' options.",
      ...rule,
      plan: (args, context) =>
        planRules(args, context, async () =>
          (await has(context, args, ['-C', args.chain, ...ruleWords(args.keywords)]))
            ? undefined
            : ['-A', args.chain, ...ruleWords(args.keywords)],
        ),
    }),
    defineState({
      name: 'iptables.insert',
      summary: 'The same, adding it at a position. A negative one counts from the end.',
      ...rule,
      plan: (args, context) =>
        planRules(args, context, async () => {
          if (await has(context, args, ['-C', args.chain, ...ruleWords(args.keywords)])) return undefined;
          const { position = 1, chain } = args;
          const place =
            position < 0 ? Math.max(1, (await countRules(context, args, [chain])) + position + 1) : position;
          return ['-I', chain, String(place), ...ruleWords(args.keywords)];
        }),
    }),
    defineState({
      name: 'iptables.delete',
      summary: 'Make sure that a chain lacks a rule.',
      ...rule,
      plan(args, context) {
        const { chain, position } = args;
        const words = ruleWords(args.keywords);
        if (words.length === 0 && position !== undefined) {
          return planRules(args, context, async () =>
            position <= (await countRules(context, args, [chain])) ? ['-D', chain, String(position)] : undefined,
          );
        }
        const wanted = async () => ((await hasRule(context, args, chain, words)) ? ['-D', chain, ...words] : undefined);
        return planRules(args, context, wanted, async () => [(acting) => deleteRule(acting, args, chain, words)]);
      },
    }),
    defineState({
      name: 'iptables.chain_present',
      summary: 'Make sure that a chain exists.',
      params: { ...common, name: oneWord },
      plan: (args, context) =>
        planRules(args, context, async () =>
          (await has(context, args, ['-S', args.name])) ? undefined : ['-N', args.name],
        ),
    }),
    defineState({
      name: 'iptables.chain_absent',
      summary: 'Make sure that a chain does not exist.',
      params: { ...common, name: oneWord },
      plan(args, context) {
        const { name } = args;
        const wanted = async () => ((await has(context, args, ['-S', name])) ? ['-X', name] : undefined);
        return planRules(args, context, wanted, async (words) => {
          // Only an empty chain can be deleted.
          const commands = (await countRules(context, args, [name])) > 0 ? [['-F', name], words] : [words];
          return commands.map((command) => (acting) => iptables(acting, args, command));
        });
      },
    }),
    defineState({
      name: 'iptables.set_policy',
      summary: "Set a built-in chain's policy.",
      params: { ...common, chain: oneWord, policy: t.oneOf(['ACCEPT', 'DROP']) },
      plan: (args, context) =>
        planRules(args, context, async () =>
          (await policyOf(context, args, args.chain)) === args.policy ? undefined : ['-P', args.chain, args.policy],
        ),
    }),
    defineState({
      name: 'iptables.flush',
      summary: 'Remove the rules of a chain, or of the whole table.',
      params: { ...common, chain: oneWord.optional().ifEmpty('') },
      plan(args, context) {
        if (args.chain === '') return failed('chain is empty. Leave it out to flush the whole table');
        const chain = args.chain ? [args.chain] : [];
        return planRules(args, context, async () =>
          (await countRules(context, args, chain)) > 0 ? ['-F', ...chain] : undefined,
        );
      },
    }),
  ];
}
