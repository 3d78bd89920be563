// This is the program of the master's worker processes. A worker takes one task at a time from the master, such as a
// pillar, a reaction or an orchestration, and does it as a minion with the master's trees would. It lives here since it
// needs both the master's package and the minion's, neither of which imports the other.
import { minionConfigFromOpts } from '@muster/config';
import { customRunner, matchMasterTops, withCustomModules } from '@muster/custom';
import { prepare, renderReactions, workerTask } from '@muster/master';
import { forwardingLogger, type LocalCaller, localRuntime, openCaller } from '@muster/minion';
import { builtinTables } from '@muster/modules';
import { adoptCause, decode, encode, encodeWithinLimits, type FunctionCall, maskedCopy } from '@muster/protocol';
import { collectGrains, compileLocalPillar, localPillarTop, type Tables } from '@muster/runtime';
import { type Dict, deepCopy, type Infer, messageOf, type Plain } from '@muster/values';
import { ownMaster } from './own-master.ts';

async function resultOf(caller: LocalCaller, call: FunctionCall, secrets: string[] | undefined): Promise<Plain> {
  const result = await caller.run(call, secrets);
  return { ...result, masked: maskedCopy(result.return, caller.shared(result.return)) };
}

class Worker {
  #tables: Tables | undefined;
  readonly #log = forwardingLogger((message) => process.send?.(encodeWithinLimits(message)));
  #grains: Promise<Dict> | undefined;

  async perform({
    opts,
    pillar,
    pillarTop,
    tops,
    reaction,
    call,
    secrets,
    cause,
    builtinRunners,
  }: Infer<typeof workerTask>): Promise<Plain> {
    adoptCause(cause);
    const config = minionConfigFromOpts(opts);
    this.#tables ??= withCustomModules(builtinTables(), config);
    // So that a module cannot carry one minion's data into another's pillar.
    this.#tables.custom?.reload();
    const parts = {
      config,
      tables: this.#tables,
      log: this.#log,
      master: ownMaster(config, pillar || pillarTop || tops ? config.id : undefined),
    };
    if (pillar) return prepare(await compileLocalPillar({ ...parts, grains: pillar.grains }, pillar), pillar.held);
    if (pillarTop) return localPillarTop({ ...parts, grains: pillarTop.grains }, pillarTop);
    if (tops) return matchMasterTops(localRuntime({ ...parts, grains: new Map(tops.grains).set('id', config.id) }));
    if (reaction) {
      this.#grains ??= collectGrains(config);
      return renderReactions(localRuntime({ ...parts, grains: deepCopy(await this.#grains) }), reaction);
    }
    if (call && builtinRunners) {
      // Under a name that no function has, since the pillar's templates go on calling those.
      const fun = `runner:${call.fun}`;
      const functions = new Map(parts.tables.functions).set(fun, customRunner(parts.tables, call.fun, builtinRunners));
      const caller = await openCaller({ ...parts, tables: { ...parts.tables, functions }, reportReturn: false });
      return resultOf(caller, { ...call, fun }, secrets);
    }
    const caller = await openCaller({ ...parts, reportReturn: false });
    return call ? resultOf(caller, call, secrets) : null;
  }
}

/** The life of a worker. Nothing that one task's templates change is seen by the next one's. */
export function runWorker(): void {
  const worker = new Worker();
  async function answer(message: Uint8Array): Promise<Buffer> {
    try {
      const task = workerTask.read(decode(message));
      // A pillar and its copy have each been checked against the limits, and may pass them together.
      return (task.pillar ? encode : encodeWithinLimits)({ result: await worker.perform(task) });
    } catch (error) {
      return encodeWithinLimits({ error: messageOf(error) });
    }
  }
  process.on('message', (message: Uint8Array) => void answer(message).then((reply) => process.send?.(reply)));
  process.on('disconnect', () => process.exit(0));
}
