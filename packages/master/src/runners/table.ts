// Runners are the functions that run on the master, as `salt-run` calls them. Each other file in this folder declares
// one group of them, with the few parts of the master that the group uses. The table is built without those parts, so
// that the documentation can be made from it, and a master then supplies them through `withParts`. `runner-jobs.ts`
// runs each call as a job with Salt's events around it.

import type { MasterConfig } from '@muster/config';
import { systemHost } from '@muster/host';
import { naclCallables } from '@muster/modules';
import { tableOf } from '@muster/values';
import { type AuditParts, auditRunners } from './audit.ts';
import { type AutomationParts, automationRunners } from './automation.ts';
import { type BankParts, bankRunners } from './banks.ts';
import { type BatchParts, batchRunners } from './batch.ts';
import { type CacheParts, cacheRunners } from './cache.ts';
import type { Runner, RunnerCall } from './context.ts';
import { convertRunners } from './convert.ts';
import { syncRunners } from './custom.ts';
import { type DriftRunnerParts, driftRunners } from './drift.ts';
import { type FleetCallParts, fleetCallRunners } from './fleet-calls.ts';
import { type GeneralParts, generalRunners } from './general.ts';
import { type JobParts, jobRunners } from './jobs.ts';
import { type ManageParts, manageRunners } from './manage.ts';
import { orchestrationRunners, type WorkerParts } from './orchestration.ts';
import { type QueueParts, queueRunners } from './queue.ts';
import { type SdbParts, sdbRunners } from './sdb.ts';
import { surveyRunners } from './survey.ts';
import { type TreeParts, treeRunners } from './trees.ts';
import { type UpkeepParts, upkeepRunners } from './upkeep.ts';

type SecretsContext = RunnerCall & { readonly config: MasterConfig };
type AllParts = ManageParts &
  AuditParts &
  BankParts &
  BatchParts &
  CacheParts &
  DriftRunnerParts &
  QueueParts &
  SdbParts &
  JobParts &
  TreeParts &
  GeneralParts &
  UpkeepParts &
  WorkerParts &
  FleetCallParts &
  AutomationParts;

export function builtinRunners(): ReadonlyMap<string, Runner<AllParts>> {
  const rows: Runner<AllParts>[] = [
    ...manageRunners,
    ...auditRunners,
    ...bankRunners,
    ...batchRunners,
    ...cacheRunners,
    ...driftRunners,
    ...queueRunners,
    ...surveyRunners,
    ...convertRunners,
    ...jobRunners,
    ...treeRunners,
    ...generalRunners,
    ...upkeepRunners,
    ...syncRunners(),
    ...orchestrationRunners(),
    ...fleetCallRunners,
    ...automationRunners,
    ...sdbRunners(),
    ...naclCallables<SecretsContext>(
      ({ secrets }) => secrets,
      () => systemHost,
    ),
  ];
  return tableOf(rows);
}
