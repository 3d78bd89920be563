import { bareLinesOf, ExecutionError, oneWord, quoteWord, runQuery, splitWords, when } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  each,
  type FunctionContext,
  flag,
  moot,
  orReason,
  succeeds,
  trueOrReason,
} from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { parseSaved } from './listing.ts';
import {
  askIptables,
  deleteRule,
  family,
  iptables,
  policyOf,
  programOf,
  rulesFile,
  ruleWords,
  saveRules,
} from './rules.ts';

export function iptablesFunctions(): ExecutionFunction[] {
  const table = oneWord.default('filter');
  const rule = t.text.refined('a rule', splitWords);
  const ruled = {
    example: "filter INPUT rule='-p tcp --dport 22 -j ACCEPT'",
    params: { table, chain: oneWord, rule, family },
  };
  const chained = { example: 'filter INPUT', params: { table, chain: oneWord, family } };
  const has = async (bound: InferFields<typeof ruled.params>, context: FunctionContext): Promise<boolean> =>
    (await askIptables(context, bound, ['-C', bound.chain, ...bound.rule])) !== undefined;
  const onChain = (name: string, summary: string, option: string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      ...chained,
      run: (bound, context) => trueOrReason(context, () => iptables(context, bound, [option, bound.chain])),
    });
  return [
    defineFunction({
      name: 'iptables.build_rule',
      summary: 'Give the rule that the arguments of iptables.append describe.',
      example: 'proto=tcp dport=22 jump=ACCEPT',
      params: {
        table,
        chain: oneWord.optional(),
        command: oneWord.optional().about('With full: such as A or insert.'),
        position: t.text.default(''),
        full: flag.default(false).about('Gives the whole command.'),
        family,
      },
      options: each('name save', moot('They belong to the state, and are no part of a rule.')),
      keywords: true,
      readOnly: true,
      run({ table, chain, command, position, full, family, keywords }) {
        const words = ruleWords(keywords);
        if (full) {
          if (!chain || !command) throw new ExecutionError('full needs chain and command');
          const action = command.length === 1 ? `-${command}` : `--${command}`;
          words.unshift(programOf(family), '--wait', '-t', table, action, chain, ...when(position !== '', position));
        }
        return words.map((word) => (word === '!' ? word : quoteWord(word))).join(' ');
      },
    }),
    defineFunction({
      name: 'iptables.check',
      summary: 'Tell whether a chain has a rule.',
      ...ruled,
      run: has,
    }),
    defineFunction({
      name: 'iptables.append',
      summary: 'Add a rule at the end of a chain. Gives False if the chain has it.',
      ...ruled,
      run: async (bound, context) =>
        !(await has(bound, context)) &&
        succeeds(context, () => iptables(context, bound, ['-A', bound.chain, ...bound.rule])),
    }),
    defineFunction({
      name: 'iptables.insert',
      summary: 'Add a rule at a position. Gives False if the chain has it.',
      example: "filter INPUT 1 rule='-i lo -j ACCEPT'",
      params: { table, chain: oneWord, position: t.int, rule, family },
      run: async (bound, context) =>
        !(await has(bound, context)) &&
        orReason(context, () => iptables(context, bound, ['-I', bound.chain, String(bound.position), ...bound.rule])),
    }),
    defineFunction({
      name: 'iptables.delete',
      summary: 'Remove a rule, given by its position or its words.',
      example: 'filter INPUT 1',
      params: { table, chain: oneWord, position: t.int.optional(), rule: rule.default([]), family },
      run: (bound, context) =>
        orReason(context, async () => {
          const { chain, position, rule } = bound;
          if (position && rule.length > 0) throw new ExecutionError('give a position or a rule, not both');
          if (position) return iptables(context, bound, ['-D', chain, String(position)]);
          // A lone number is a position too, and the next rule would then be taken for a copy.
          if (/^\d+$/.test(rule.join(' '))) return iptables(context, bound, ['-D', chain, ...rule]);
          return deleteRule(context, bound, chain, rule).then(() => '');
        }),
    }),
    defineFunction({
      name: 'iptables.check_chain',
      summary: 'Tell whether a chain exists.',
      ...chained,
      run: async (bound, context) => (await askIptables(context, bound, ['-S', bound.chain])) !== undefined,
    }),
    onChain('iptables.new_chain', 'Create a chain.', '-N'),
    onChain('iptables.delete_chain', 'Delete an empty chain.', '-X'),
    defineFunction({
      name: 'iptables.flush',
      summary: 'Remove the rules of a chain, or of the whole table.',
      params: { table, chain: oneWord.optional(), family },
      run: (bound, context) =>
        orReason(context, () => iptables(context, bound, ['-F', ...(bound.chain ? [bound.chain] : [])])),
    }),
    defineFunction({
      name: 'iptables.get_rules',
      summary: 'Give the chains of each table, with their policies, counters and rules.',
      params: { family },
      run: async (bound, context) =>
        parseSaved(bareLinesOf(await runQuery(context, [`${programOf(bound.family)}-save`]))),
    }),
    defineFunction({
      name: 'iptables.get_policy',
      summary: "Give a chain's policy.",
      ...chained,
      run: async (bound, context) => (await policyOf(context, bound, bound.chain)) ?? '-',
    }),
    defineFunction({
      name: 'iptables.set_policy',
      summary: "Set a chain's policy.",
      example: 'filter INPUT DROP',
      params: { table, chain: oneWord, policy: oneWord, family },
      run: (bound, context) => orReason(context, () => iptables(context, bound, ['-P', bound.chain, bound.policy])),
    }),
    defineFunction({
      name: 'iptables.save',
      summary: 'Save the rules for the next boot.',
      params: { filename: t.text.optional(), family },
      async run(bound, context) {
        const file = bound.filename ?? rulesFile(context, bound.family);
        await saveRules(context, bound.family, file);
        return `Saved the rules in ${file}`;
      },
    }),
  ];
}
