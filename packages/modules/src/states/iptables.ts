import { type Plan, unchanged } from '@muster/states';
import { type Dict, type InferFields, t } from '@muster/values';
import { NotSupportedError } from '../errors.ts';
import { spelledTruth } from '../parameters.ts';
import {
  askIptables,
  family,
  iptables,
  isSaved,
  policyOf,
  programOf,
  rulesFile,
  ruleWords,
  saveRules,
} from '../settings/iptables.ts';
import { oneWord } from '../settings/lines.ts';
import { defineState, type State, type StateContext } from './define.ts';
import { foreseen, withoutTool } from './support.ts';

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

/** `wanted` gives the words that would bring the change about, or nothing if none is needed. */
async function planChange(
  args: Common,
  context: StateContext,
  wanted: () => Promise<string[] | undefined>,
): Promise<Plan> {
  const obstacle = withoutTool(programOf(args.family));
  if (obstacle) return obstacle;
  const words = await wanted();
  const file = args.save === true ? rulesFile(context, args.family) : args.save;
  const save = async (): Promise<void> => (file ? saveRules(context, args.family, file) : undefined);
  if (words) {
    // Salt files every change of iptables under this key.
    return foreseen(
      {
        subject: `${programOf(args.family)} -t ${args.table} ${words.join(' ')}`,
        verb: 'run',
        changes: { locale: args.name },
      },
      () => iptables(context, args, words).then(save),
    );
  }
  if (file && !(await isSaved(context, args.family, file)))
    return foreseen({ subject: file, verb: 'brought up to date', changes: { saved: file } }, save);
  return unchanged(`${args.name} is as it should be`);
}

function ruleOf({ keywords }: { readonly keywords: Dict }): string[] {
  if (keywords.has('rules')) throw new NotSupportedError('a list of rules in one state');
  return ruleWords(keywords);
}

export function iptablesStates(): State[] {
  const position = t.text.refined('a whole number', (text) => (/^-?\d+$/.test(text) ? Number(text) : undefined));
  const rule = { params: { ...common, chain: oneWord, position: position.optional() }, keywords: true };
  const has = async (context: StateContext, args: Common, words: string[]): Promise<boolean> =>
    (await askIptables(context, args, words)) !== undefined;
  const countRules = async (context: StateContext, args: Common, chain: string[]): Promise<number> =>
    (await askIptables(context, args, ['-S', ...chain]))?.match(/^-A /gm)?.length ?? 0;
  return [
    defineState({
      name: 'iptables.append',
      summary: "Make sure that a chain has a rule, adding it last. Further arguments are iptables' options.",
      ...rule,
      plan: (args, context) =>
        planChange(args, context, async () =>
          (await has(context, args, ['-C', args.chain, ...ruleOf(args)]))
            ? undefined
            : ['-A', args.chain, ...ruleOf(args)],
        ),
    }),
    defineState({
      name: 'iptables.insert',
      summary: 'The same, adding it at a position. A negative one counts from the end.',
      ...rule,
      plan: (args, context) =>
        planChange(args, context, async () => {
          if (await has(context, args, ['-C', args.chain, ...ruleOf(args)])) return undefined;
          const { position = 1, chain } = args;
          const place =
            position < 0 ? Math.max(1, (await countRules(context, args, [chain])) + position + 1) : position;
          return ['-I', chain, String(place), ...ruleOf(args)];
        }),
    }),
    defineState({
      name: 'iptables.delete',
      summary: 'Make sure that a chain lacks a rule.',
      ...rule,
      plan: (args, context) =>
        planChange(args, context, async () => {
          const words = ruleOf(args);
          if (words.length > 0 || args.position === undefined)
            return (await has(context, args, ['-C', args.chain, ...words])) ? ['-D', args.chain, ...words] : undefined;
          return args.position <= (await countRules(context, args, [args.chain]))
            ? ['-D', args.chain, String(args.position)]
            : undefined;
        }),
    }),
    defineState({
      name: 'iptables.chain_present',
      summary: 'Make sure that a chain exists.',
      params: { ...common, name: oneWord },
      plan: (args, context) =>
        planChange(args, context, async () =>
          (await has(context, args, ['-S', args.name])) ? undefined : ['-N', args.name],
        ),
    }),
    defineState({
      name: 'iptables.chain_absent',
      summary: 'Make sure that a chain does not exist.',
      params: { ...common, name: oneWord },
      async plan(args, context) {
        const plan = await planChange(args, context, async () =>
          (await has(context, args, ['-S', args.name])) ? ['-X', args.name] : undefined,
        );
        if (plan.kind !== 'change' || (await countRules(context, args, [args.name])) === 0) return plan;
        return { ...plan, apply: () => iptables(context, args, ['-F', args.name]).then(() => plan.apply()) };
      },
    }),
    defineState({
      name: 'iptables.set_policy',
      summary: "Set a built-in chain's policy.",
      params: { ...common, chain: oneWord, policy: t.oneOf(['ACCEPT', 'DROP']) },
      plan: (args, context) =>
        planChange(args, context, async () =>
          (await policyOf(context, args, args.chain)) === args.policy ? undefined : ['-P', args.chain, args.policy],
        ),
    }),
    defineState({
      name: 'iptables.flush',
      summary: 'Remove the rules of a chain, or of the whole table.',
      params: { ...common, chain: oneWord.optional() },
      plan(args, context) {
        const chain = args.chain ? [args.chain] : [];
        return planChange(args, context, async () =>
          (await countRules(context, args, chain)) > 0 ? ['-F', ...chain] : undefined,
        );
      },
    }),
  ];
}
