// A plan is a dry run whose basis the minion stores. To apply it, the minion compiles the states once, makes the dry
// run again, and compares the two bases. If they agree, it runs those compiled states for real, with the pillar and the
// files that it has just compared. A state that comes upon anything else fails instead of applying it.
import { randomBytes } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import type { CompiledPillar, PillarRequest } from '@muster/protocol';
import {
  type FunctionContext,
  HeldCopies,
  type MinionRuntime,
  PlanStore,
  type StoredPlan,
  type Witness,
} from '@muster/runtime';
import type { Chunk } from '@muster/states';
import { deepCopy, messageOf } from '@muster/values';
import { type Execution, execute, type Order } from '../execution.ts';
import { differences } from './basis.ts';
import { addressOf, type PinnedFile, PinnedFiles } from './pinned-files.ts';
import { fileContent, Survey, stateName, templateSubject } from './survey.ts';
import { forDryRun, silenced, withServices } from './views.ts';

/** Why nothing was run. */
export type Refusal = string[];

export interface PlannedRun {
  /** What the states are to be compiled with. */
  readonly context: FunctionContext;
  execute(runtime: MinionRuntime, order: Order): Promise<Execution | Refusal>;
}

/** One job's files and pillar, which stay as they are from its dry run on. */
class Inputs {
  readonly context: FunctionContext;
  readonly files: PinnedFiles;
  readonly #compiledFrom = new Set<PinnedFile>();
  readonly #pillars = new Map<string, CompiledPillar>();
  #survey: Survey | undefined;

  constructor(context: FunctionContext) {
    const { files, data } = context.services;
    this.files = new PinnedFiles(files);
    const compilePillar = async (request: PillarRequest): Promise<CompiledPillar> => {
      const key = JSON.stringify([request.saltenv, request.pillarenv]);
      const compiled = this.#pillars.get(key) ?? (await data.compilePillar(request));
      this.#pillars.set(key, compiled);
      return { ...compiled, pillar: deepCopy(compiled.pillar) };
    };
    const refreshPillar = (): Promise<string[]> => {
      if (!this.#survey) this.#pillars.clear();
      return data.refreshPillar();
    };
    this.context = withServices(context, {
      files: this.files.view((file) => this.#compiledFrom.add(file)),
      data: { ...data, compilePillar, refreshPillar },
    });
  }

  async dryRun(given: MinionRuntime, compiled: Order, salt: string): Promise<{ survey: Survey; ran: Execution }> {
    const { runtime, order } = forDryRun(given, compiled);
    const survey = new Survey(runtime, this.files, salt);
    this.#survey = survey;
    const ran = await execute(survey.runtime, order, survey);
    // State files count by the states that they give, so that an edit that concerns other minions is no difference.
    for (const file of this.#compiledFrom) survey.addFile('spare file', file);
    return { survey, ran };
  }
}

/** Stores the job's dry run as the plan `jid`. */
export function makingPlan(context: FunctionContext, jid: string): PlannedRun {
  const store = new PlanStore(context.config);
  const salt = randomBytes(16).toString('hex');
  store.write(jid, { status: 'failed', salt, items: [] });
  store.prune();
  const inputs = new Inputs(context);
  return {
    context: inputs.context,
    async execute(runtime, order) {
      const { survey, ran } = await inputs.dryRun(runtime, order, salt);
      if (!ran.hasFailed) store.write(jid, { status: 'ready', salt, items: survey.items() });
      return ran;
    },
  };
}

/** The minion as the real run sees it, and as each of its states does. */
function heldToPlan(runtime: MinionRuntime, plan: StoredPlan, { basis, confirmed }: Survey, pinned: PinnedFiles) {
  const known = new Map(plan.items.filter(({ kind }) => kind.endsWith('file')).map(({ key, digest }) => [key, digest]));
  const files = pinned.view((file) => {
    const digest = known.get(basis.digestOf(addressOf(file)));
    if (digest === basis.digestOf(fileContent(file))) return;
    const why =
      digest === undefined ? 'the plan did not foresee that it would be read' : 'it has changed since the plan';
    throw new ExecutionError(`${addressOf(file)} is not used, because ${why}`);
  });
  const runtimeFor = (chunk: Chunk): MinionRuntime => {
    const confirm: Witness['confirm'] = (subject, values, complaint) => {
      const shown = confirmed.get(basis.digestOf(`${stateName(chunk)} ${subject}`));
      if (shown && !values.every((value) => shown.has(basis.digestOf(value))))
        throw new ExecutionError(`${complaint}. Make a new plan`);
    };
    const rendered: Witness['rendered'] = (path, source, text) =>
      confirm(templateSubject(path, source), [text], 'its template gives something else now than it did for the plan');
    return withServices(runtime, { files, witness: { confirm, rendered, restsOn() {} } });
  };
  return { runtime: withServices(runtime, { files }), runtimeFor };
}

function whyUnusable(jid: string, plan: StoredPlan | undefined): string {
  if (!plan) return `This minion does not have the plan ${jid}. It did not make that plan, or has removed it since.`;
  if (plan.status === 'failed') return `The plan ${jid} failed on this minion, so it cannot be applied here.`;
  return `The plan ${jid} has already been applied to this minion, by the job ${plan.appliedBy}.`;
}

/** Has the job `appliedBy` carry out the plan `jid`, if this minion has that. */
export function applyingPlan(context: FunctionContext, jid: string, appliedBy: string): PlannedRun | Refusal {
  const store = new PlanStore(context.config);
  const plan = store.read(jid);
  if (plan?.status !== 'ready') return [whyUnusable(jid, plan)];
  const inputs = new Inputs(context);
  return {
    context: inputs.context,
    async execute(runtime, order) {
      const { survey } = await inputs.dryRun(silenced(runtime), order, plan.salt);
      const found = differences(plan.items, survey.items());
      if (found.length > 0) return [`Nothing was changed, because this minion differs from the plan ${jid}:`, ...found];
      const copies = new HeldCopies(context.config);
      try {
        for (const file of survey.needed.values()) {
          const problem = file.facts && (await inputs.files.hold(file, copies).catch(messageOf));
          if (problem) return ['Nothing was changed, because a file of the plan could not be fetched:', problem];
        }
        // Before anything is changed, so that a crash cannot lead to a second run.
        store.write(jid, { status: 'applied', appliedBy, salt: '', items: [] });
        const held = heldToPlan(runtime, plan, survey, inputs.files);
        return await execute(held.runtime, order, held);
      } finally {
        copies.release();
      }
    },
  };
}
