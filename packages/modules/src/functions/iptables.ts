import { t } from '@muster/values';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { quoteWord, splitWords } from '../host/shell-words.ts';
import { askIptables, family, iptables, policyOf, rulesFile, ruleWords, saveRules } from '../settings/iptables.ts';
import { oneWord } from '../settings/lines.ts';

export function iptablesFunctions(): ExecutionFunction[] {
  const table = oneWord.default('filter');
  const rule = t.text.refined('a rule', splitWords);
  const ruled = {
    example: "filter INPUT rule='-p tcp --dport 22 -j ACCEPT'",
    params: { table, chain: oneWord, rule, family },
  };
  const chained = { example: 'filter INPUT', params: { table, chain: oneWord, family } };
  const onChain = (name: string, summary: string, option: string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      ...chained,
      run: (bound, context) => iptables(context, bound, [option, bound.chain]).then(() => true),
    });
  return [
    defineFunction({
      name: 'iptables.build_rule',
      summary: 'Give the rule that the arguments of iptables.append describe.',
      example: 'proto=tcp dport=22 jump=ACCEPT',
      params: { table, chain: oneWord.optional(), family },
      keywords: true,
      readOnly: true,
      run: ({ keywords }) =>
        ruleWords(keywords)
          .map((word) => (word === '!' ? word : quoteWord(word)))
          .join(' '),
    }),
    defineFunction({
      name: 'iptables.check',
      summary: 'Tell whether a chain has a rule.',
      ...ruled,
      run: async (bound, context) =>
        (await askIptables(context, bound, ['-C', bound.chain, ...bound.rule])) !== undefined,
    }),
    defineFunction({
      name: 'iptables.append',
      summary: 'Add a rule at the end of a chain.',
      ...ruled,
      run: (bound, context) => iptables(context, bound, ['-A', bound.chain, ...bound.rule]).then(() => true),
    }),
    defineFunction({
      name: 'iptables.insert',
      summary: 'Add a rule at a position.',
      example: "filter INPUT 1 rule='-i lo -j ACCEPT'",
      params: { table, chain: oneWord, position: t.int, rule, family },
      run: (bound, context) => iptables(context, bound, ['-I', bound.chain, String(bound.position), ...bound.rule]),
    }),
    defineFunction({
      name: 'iptables.delete',
      summary: 'Remove a rule, given by its position or its words.',
      example: 'filter INPUT 1',
      params: { table, chain: oneWord, position: t.int.optional(), rule: rule.default([]), family },
      run: (bound, context) =>
        iptables(context, bound, ['-D', bound.chain, ...(bound.position ? [String(bound.position)] : bound.rule)]),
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
      run: (bound, context) => iptables(context, bound, ['-F', ...(bound.chain ? [bound.chain] : [])]),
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
      run: (bound, context) => iptables(context, bound, ['-P', bound.chain, bound.policy]),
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
