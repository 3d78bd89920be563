import { callOf } from '@muster/protocol';
import { compareText, str, t, type Value, wordsOf } from '@muster/values';
import { type Runner, runnerDefiner } from './context.ts';
import { execute, type FleetCallParts } from './fleet-calls.ts';

const defineRunner = runnerDefiner<FleetCallParts>();

function survey(name: string, summary: string, outputter?: string): Runner<FleetCallParts> {
  return defineRunner({
    name,
    summary,
    outputter,
    forwardsTo: 'function',
    example: "'web*' pkg.version nginx",
    params: { tgt: t.any, fun: t.text },
    rest: t.any,
    options: {
      tgt_type: t.text.defaultIfEmpty('compound'),
      survey_sort: t.oneOf(['down', 'up']).default('down').about('`down` puts the largest pool first.'),
    },
    keywords: true,
    relays: true,
    async run({ tgt, tgt_type, fun, rest, keywords, typed, survey_sort }, context) {
      const { secrets } = context;
      const call = { ...callOf(fun, rest, keywords), words: wordsOf(typed) };
      // As in Salt, those that give no answer share the result False.
      const returns = await execute({ tgt, tgt_type, absent: false }, call, context);
      const pools = new Map<string, { pool: Value[]; result: string }>();
      for (const [id, value] of [...returns].sort(([a], [b]) => compareText(str(a), str(b)))) {
        const result = secrets.showAs(str(value), str(secrets.shared(value)));
        const group = pools.get(result) ?? { pool: [], result };
        pools.set(result, group);
        group.pool.push(id);
      }
      const direction = survey_sort === 'up' ? 1 : -1;
      return [...pools.values()].sort((a, b) => direction * (a.pool.length - b.pool.length));
    },
  });
}

export const surveyRunners: Runner<FleetCallParts>[] = [
  survey('survey.hash', 'Run a function on minions, and group them by equal results.'),
  survey('survey.diff', 'The same, shown as the differences of each group from the first.', 'survey'),
];
