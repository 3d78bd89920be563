// The other end of `PluginProcess`: it runs one returner or engine, for a minion or a master.
import { once } from 'node:events';
import { isMasterless, type Logger, type MinionConfig, minionConfigFromOpts } from '@muster/config';
import { type PluginTask, type Surroundings, toPlugin, withCustomModules } from '@muster/custom';
import { ExecutionError, killProcessTree } from '@muster/host';
import { builtinTables } from '@muster/modules';
import { decode, encode, MESSAGE_LIMITS } from '@muster/protocol';
import { ArgumentMask, borrow, MaskedJob, type MinionRuntime } from '@muster/runtime';
import { isDict, messageOf, type Plain, str } from '@muster/values';
import { daemonCaller } from './daemon-socket.ts';
import { endWithParent } from './end-with-parent.ts';
import { type HostedRuntime, hostedRuntime } from './hosted-runtime.ts';
import { forwardingLogger } from './process-log.ts';
import { noMaster } from './runtime.ts';
import type { MasterCaller } from './trees.ts';

/** The daemon decoded these from within the limits of a message, and has added little. */
const ANY_SIZE = { bytes: Number.POSITIVE_INFINITY };

const tell = (message: Plain): void => void process.send?.(encode(message), () => {});

async function perform(runtime: MinionRuntime, { name, jobReturn, events = [], settings }: PluginTask): Promise<void> {
  const { tables, services } = runtime;
  const given = settings ?? jobReturn?.get('ret_kwargs');
  // An error may quote them.
  if (isDict(given)) services.secrets.withhold(new MaskedJob({ calls: [], multi: false, ret_kwargs: given }).texts);
  if (!settings) await borrow(runtime, 'returners', name);
  const [engine, returner] = settings ? [tables.engines().get(name)] : [undefined, tables.returners().get(name)];
  if (engine && settings) await engine.start(runtime, settings);
  else if (returner) await (jobReturn ? returner.send(runtime, jobReturn) : returner.sendEvents(runtime, events));
  else {
    const problem = tables.custom?.problemOf(settings ? 'engines' : 'returners', name);
    throw new ExecutionError(problem ? `there is no ${name}. ${problem}` : `${name} is barred, or is no longer there`);
  }
}

/** `ownMaster` stands in for the connection to a master, if the daemon is one. */
export async function runPluginProcess(ownMaster: (config: MinionConfig) => MasterCaller): Promise<void> {
  const [, , , parent, title] = process.argv;
  process.title = `muster-${title}`;
  endWithParent(Number(parent));
  const log: Logger = forwardingLogger(tell);
  let hosted: Promise<HostedRuntime> | undefined;
  let latest: Surroundings | undefined;
  let shown = (text: string): string => text;

  function open(surroundings: Surroundings): Promise<HostedRuntime> {
    const config = minionConfigFromOpts(surroundings.opts);
    const isMaster = config.opts.get('__role') === 'master';
    const master = isMaster ? ownMaster(config) : isMasterless(config) ? noMaster : daemonCaller(config, 0);
    return hostedRuntime(surroundings, { log, master, tables: withCustomModules(builtinTables(), config) });
  }

  async function take(message: Uint8Array): Promise<void> {
    const { surroundings, task } = toPlugin.read(decode(message, { ...MESSAGE_LIMITS, ...ANY_SIZE }));
    latest = surroundings ?? latest;
    // A failure to open is reported by the task that waits for it.
    if (surroundings)
      await hosted?.then(
        ({ update }) => update(surroundings),
        () => {},
      );
    if (!task || !latest) return;
    hosted ??= open(latest);
    const { runtime } = await hosted.catch((error) => {
      hosted = undefined;
      throw error;
    });
    shown = (text) => str(new ArgumentMask().within(runtime.services.secrets.shared(text)));
    await perform(runtime, task);
    tell({});
  }

  const fail = (error: unknown): void => tell({ error: shown(messageOf(error)) });
  process.on('message', (message: Uint8Array) => void take(message).catch(fail));
  process.on('uncaughtException', (error) => {
    const report = encode({ log: { level: 'error', message: shown(`Nothing caught: ${messageOf(error)}`) } });
    process.send?.(report, () => process.exit(1));
  });
  await once(process, 'disconnect');
  // With whatever the plug-in has started.
  killProcessTree(process.pid, 'SIGKILL');
}
