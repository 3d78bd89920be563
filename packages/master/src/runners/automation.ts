import type { MasterConfig } from '@muster/config';
import type { Dict } from '@muster/values';
import { type Runner, runnerDefiner } from './context.ts';

export interface AutomationParts {
  readonly config: Pick<MasterConfig, 'reactor'>;
  schedule(): Dict;
}

const defineRunner = runnerDefiner<AutomationParts>();

export const automationRunners: Runner<AutomationParts>[] = [
  defineRunner({
    name: 'reactor.list',
    summary: 'List the reactors.',
    run: (_, { config }) => config.reactor.map(({ tag, files }) => ({ [tag]: files })),
  }),
  defineRunner({
    name: 'schedule.list',
    hasSecretReturn: true,
    summary: "Give the master's scheduled jobs, with each one's next run and last outcome.",
    run: (_, { schedule }) => schedule(),
  }),
];
