import { type Applied, blocked, change, type Plan, unchanged } from '@muster/states';
import { type InferFields, messageOf, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { sleep } from '../host/timer.ts';
import { flag, seconds, unused } from '../parameters.ts';
import { isServiceRunning, isServiceStopped, serviceManager, systemdOnly } from '../service/choose.ts';
import type { ServiceAction, ServiceManager } from '../service/manager.ts';
import { Systemd } from '../service/systemd.ts';
import { defineState, type State } from './define.ts';

const SETTLE_POLL_MS = 200;

function serviceParameters() {
  return {
    name: t.text,
    enable: flag.optional().about('Whether it starts at boot. By default that is left as it is.'),
    sig: t.text.optional().about('SysV only: it counts as running if a process matches this regular expression.'),
    init_delay: seconds.default(0).about('How long to wait after starting or stopping it.'),
    no_block: flag.default(false).about('systemd only: does not wait for it to start or stop.'),
    timeout: seconds.default(0).about('How long it may take to show as started or stopped.'),
    unmask: flag.default(false).about('systemd only: removes a mask before starting it.'),
    unmask_runtime: flag.default(false).about('systemd only: removes a runtime mask before starting it.'),
    reload: flag.default(false).about('Reloads it when a watched state changes, in place of a restart.'),
    force: flag.default(false).about('With reload: restarts it if it cannot reload.'),
    full_restart: unused,
    restart: unused,
  };
}

type Wanted = InferFields<ReturnType<typeof serviceParameters>>;

interface Step {
  /** Completes "would be". */
  readonly done: string;
  run(): Promise<void>;
}

function planOf(name: string, candidates: readonly (Step | undefined)[], otherwise: string): Plan {
  const steps = candidates.filter((step) => step !== undefined);
  if (steps.length === 0) return unchanged(otherwise);
  const summary = steps.map(({ done }) => done).join(' and ');
  return change({ comment: `Service ${name} would be ${summary}` }, async (): Promise<Applied> => {
    for (const [index, step] of steps.entries()) {
      const failure = await step.run().then(() => undefined, messageOf);
      if (failure !== undefined) return { result: false, comment: failure, changes: index > 0 ? { [name]: true } : {} };
    }
    return { comment: `Service ${name} was ${summary}`, changes: { [name]: true } };
  });
}

async function bootStep(manager: ServiceManager, name: string, enable: boolean | undefined): Promise<Step | undefined> {
  if (enable === undefined) return undefined;
  const [done, opposite] = enable ? ['enabled', 'disabled'] : ['disabled', 'enabled'];
  if ((await manager.bootState(name)) !== opposite) return undefined;
  const run = async (): Promise<void> => {
    await manager.setEnabled(name, enable);
    if ((await manager.bootState(name)) === opposite) throw new ExecutionError(`Service ${name} is still ${opposite}`);
  };
  return { done, run };
}

function actionStep(manager: ServiceManager, wanted: Wanted, action: ServiceAction): Step {
  const { name, no_block, init_delay, unmask, unmask_runtime } = wanted;
  const run = async (): Promise<void> => {
    if (manager instanceof Systemd && action !== 'stop') {
      if (unmask && manager.isMasked(name, false)) await manager.setMasked(name, false, false);
      if (unmask_runtime && manager.isMasked(name, true)) await manager.setMasked(name, false, true);
    }
    await manager.act(action, name, no_block);
    await sleep(init_delay * 1000);
  };
  return { done: action === 'stop' ? 'stopped' : `${action}ed`, run };
}

/** A manager may report success for a daemon that ends at once, so the result is checked. */
function checkedStep(manager: ServiceManager, wanted: Wanted, action: 'start' | 'stop'): Step {
  const { name, sig, no_block, timeout } = wanted;
  const step = actionStep(manager, wanted, action);
  const hasSettled = action === 'start' ? isServiceRunning : isServiceStopped;
  const run = async (): Promise<void> => {
    await step.run();
    if (no_block && manager instanceof Systemd) return;
    const deadline = performance.now() + timeout * 1000;
    while (!(await hasSettled(manager, name, sig))) {
      if (performance.now() >= deadline) {
        throw new ExecutionError(
          `Service ${name} was ${step.done}, but is ${action === 'start' ? 'not' : 'still'} running`,
        );
      }
      await sleep(SETTLE_POLL_MS);
    }
  };
  return { ...step, run };
}

const offline = (name: string): string => `systemd is not running, so ${name} is neither started nor stopped`;
const missing = (name: string): string => `There is no service ${name}`;

async function running(manager: ServiceManager, wanted: Wanted): Promise<Plan> {
  const { name, sig, enable } = wanted;
  if (!(await manager.exists(name))) return manager.isOffline ? unchanged(offline(name)) : blocked(missing(name));
  const isSettled = manager.isOffline || (await isServiceRunning(manager, name, sig));
  const steps = [isSettled ? undefined : checkedStep(manager, wanted, 'start'), await bootStep(manager, name, enable)];
  return planOf(name, steps, manager.isOffline ? offline(name) : `Service ${name} is running`);
}

async function dead(manager: ServiceManager, wanted: Wanted): Promise<Plan> {
  const { name, sig, enable } = wanted;
  const exists = await manager.exists(name);
  // systemd keeps a service running when its unit file is deleted.
  const isSettled = (!exists && !(manager instanceof Systemd)) || (await isServiceStopped(manager, name, sig));
  const steps = [
    isSettled ? undefined : checkedStep(manager, wanted, 'stop'),
    exists ? await bootStep(manager, name, enable) : undefined,
  ];
  return planOf(name, steps, exists ? `Service ${name} is not running` : missing(name));
}

async function restarted(manager: ServiceManager, wanted: Wanted): Promise<Plan> {
  const { name, sig, reload, force } = wanted;
  if (manager.isOffline) return unchanged(offline(name));
  if (!(await manager.exists(name))) return blocked(missing(name));
  const refresh = reload ? (force ? 'force-reload' : 'reload') : 'restart';
  const action = (await isServiceRunning(manager, name, sig)) ? refresh : 'start';
  return planOf(name, [actionStep(manager, wanted, action)], '');
}

function bootState(enable: boolean): State {
  const word = enable ? 'enabled' : 'disabled';
  return defineState({
    name: `service.${word}`,
    summary: `Make sure that a service ${enable ? 'starts' : 'does not start'} at boot, and leave it running or not.`,
    params: { name: t.text, skip_verify: unused },
    async plan({ name }, context) {
      const manager = serviceManager(context);
      if (!(await manager.exists(name))) return (enable ? blocked : unchanged)(missing(name));
      return planOf(name, [await bootStep(manager, name, enable)], `Service ${name} does not need to be ${word}`);
    },
  });
}

function maskState(masked: boolean): State {
  const word = masked ? 'masked' : 'unmasked';
  return defineState({
    name: `service.${word}`,
    summary: masked ? 'Make sure that systemd cannot start a unit.' : 'Make sure that a unit has no mask.',
    params: { name: t.text, runtime: flag.default(false).about('The kind of mask that lasts until the next boot.') },
    plan({ name, runtime }, context) {
      const systemd = systemdOnly(context);
      if (systemd.isMasked(name, runtime) === masked) return unchanged(`Service ${name} is ${word}`);
      const changes = { masked: { old: !masked, new: masked } };
      return change({ comment: `Service ${name} would be ${word}`, changes }, async () => {
        await systemd.setMasked(name, masked, runtime);
        return { comment: `Service ${name} was ${word}`, changes };
      });
    },
  });
}

export function serviceStates(): State[] {
  return [
    defineState({
      name: 'service.running',
      summary: 'Make sure that a service is running. A change in a watched state restarts or reloads it.',
      params: serviceParameters(),
      plan: (wanted, context) => running(serviceManager(context), wanted),
      react: (wanted, context) => restarted(serviceManager(context), wanted),
    }),
    defineState({
      name: 'service.dead',
      summary: 'Make sure that a service is not running.',
      params: serviceParameters(),
      plan: (wanted, context) => dead(serviceManager(context), wanted),
      react: (wanted, context) => dead(serviceManager(context), wanted),
    }),
    bootState(true),
    bootState(false),
    maskState(true),
    maskState(false),
  ];
}
