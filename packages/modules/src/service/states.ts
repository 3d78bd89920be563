import { ExecutionError, sleep } from '@muster/host';
import {
  defineState,
  explained,
  flag,
  type MinionRuntime,
  moot,
  type NamedStep,
  type Plan,
  planSteps,
  type State,
  seconds,
  unsupported,
  unused,
} from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { isServiceRunning, isServiceStopped, serviceManager, systemdOnly } from './choose.ts';
import type { ServiceAction, ServiceManager } from './manager.ts';
import { Systemd } from './systemd.ts';

const SETTLE_POLL_MS = 200;

function commonParameters() {
  return {
    name: t.text,
    unmask: flag.default(false).about('systemd only: removes a mask before starting or enabling it.'),
    unmask_runtime: flag.default(false).about('systemd only: the same for a runtime mask.'),
    root: unsupported(),
    result: unsupported(true),
  };
}

function serviceParameters() {
  return {
    ...commonParameters(),
    enable: flag.optional().about('Whether it starts at boot. By default that is left as it is.'),
    sig: t.text.optional().about('SysV only: it counts as running if a process matches this regular expression.'),
    init_delay: seconds.default(0).about('How long to wait after starting or stopping it.'),
    no_block: flag.default(false).about('systemd only: does not wait for it to start or stop.'),
    timeout: seconds.default(0).about('How long it may take to show as started or stopped.'),
    reload: flag.default(false).about('Reloads it when a watched state changes, in place of a restart.'),
    force: flag.default(false).about('With reload: restarts it if it cannot reload.'),
    full_restart: flag.default(false).about('SysV only: restarts it by stop and start, as systemd always does.'),
    enabled: unsupported(null, 'The argument is called enable.'),
    restart: unused,
  };
}

type Wanted = InferFields<ReturnType<typeof serviceParameters>>;

/** Salt reports only that a service changed, whatever was done to it. */
function stepOf(name: string, verb: string, act: (acting: MinionRuntime) => Promise<void>): NamedStep {
  // The manager's words are the whole comment.
  return { verb, ...explained({ changes: { [name]: true }, apply: act }, (reason) => reason) };
}

async function bootStep(
  manager: ServiceManager,
  name: string,
  enable: boolean | undefined,
): Promise<NamedStep | undefined> {
  if (enable === undefined) return undefined;
  const done = enable ? 'enabled' : 'disabled';
  const isDone = async (): Promise<boolean> => [done, 'fixed'].includes(await manager.bootState(name));
  if (await isDone()) return undefined;
  const apply = async (acting: MinionRuntime): Promise<void> => {
    // Removing a mask may have shown that nothing is left to do.
    if (!(await isDone())) await manager.setEnabled(acting, name, enable);
    if (!(await isDone())) throw new ExecutionError(`Service ${name} is still not ${done}`);
  };
  return stepOf(name, done, apply);
}

function unmaskStep(
  manager: ServiceManager,
  { name, unmask, unmask_runtime }: Pick<Wanted, 'name' | 'unmask' | 'unmask_runtime'>,
): NamedStep | undefined {
  if (!(manager instanceof Systemd)) return undefined;
  const masks = [false, true].filter(
    (atRuntime) => (atRuntime ? unmask_runtime : unmask) && manager.isMasked(name, atRuntime),
  );
  const apply = async (acting: MinionRuntime): Promise<void> => {
    for (const atRuntime of masks) await manager.setMasked(acting, name, false, atRuntime);
  };
  return masks.length > 0 ? stepOf(name, 'unmasked', apply) : undefined;
}

/** A manager may report success for a daemon that ends at once, so the result is checked. */
function actionStep(manager: ServiceManager, wanted: Wanted, action: ServiceAction): NamedStep {
  const { name, sig, no_block, init_delay, timeout } = wanted;
  const done = action === 'stop' ? 'stopped' : `${action}ed`;
  const hasSettled = action === 'stop' ? isServiceStopped : isServiceRunning;
  const isInTwoSteps = action === 'restart' && wanted.full_restart && !(manager instanceof Systemd);
  const apply = async (acting: MinionRuntime): Promise<void> => {
    for (const each of isInTwoSteps ? (['stop', 'start'] as const) : [action])
      await manager.act(acting, each, name, no_block);
    await sleep(init_delay * 1000);
    if (no_block && manager instanceof Systemd) return;
    const deadline = performance.now() + timeout * 1000;
    while (!(await hasSettled(manager, name, sig))) {
      if (performance.now() >= deadline) {
        throw new ExecutionError(`Service ${name} was ${done}, but is ${action === 'stop' ? 'still' : 'not'} running`);
      }
      await sleep(SETTLE_POLL_MS);
    }
  };
  return stepOf(name, done, apply);
}

const offline = (name: string): string => `systemd is not running, so ${name} is neither started nor stopped`;
const missing = (name: string): string => `There is no service ${name}`;

/** `refresh` says when a service that is running gets restarted or reloaded. */
async function running(
  manager: ServiceManager,
  wanted: Wanted,
  refresh: 'never' | 'always' | 'with other steps',
): Promise<Plan> {
  const { name, sig, enable, reload, force } = wanted;
  if (!(await manager.exists(name))) return manager.isOffline ? unchanged(offline(name)) : blocked(missing(name));
  const [unmasking, boot] = [unmaskStep(manager, wanted), await bootStep(manager, name, enable)];
  if (manager.isOffline) return planSteps(`Service ${name}`, [unmasking, boot], offline(name));
  const isRefreshed = refresh === 'always' || (refresh === 'with other steps' && Boolean(unmasking ?? boot));
  const refreshing = reload ? (force ? 'force-reload' : 'reload') : 'restart';
  const action = (await isServiceRunning(manager, name, sig)) ? isRefreshed && refreshing : 'start';
  return planSteps(
    `Service ${name}`,
    [unmasking, action ? actionStep(manager, wanted, action) : undefined, boot],
    `Service ${name} is running`,
  );
}

async function dead(manager: ServiceManager, wanted: Wanted): Promise<Plan> {
  const { name, sig, enable } = wanted;
  const exists = await manager.exists(name);
  // systemd keeps a service running when its unit file is deleted.
  const isSettled = (!exists && !(manager instanceof Systemd)) || (await isServiceStopped(manager, name, sig));
  const steps = [
    isSettled ? undefined : actionStep(manager, wanted, 'stop'),
    wanted.enable ? unmaskStep(manager, wanted) : undefined,
    exists ? await bootStep(manager, name, enable) : undefined,
  ];
  return planSteps(`Service ${name}`, steps, exists ? `Service ${name} is not running` : missing(name));
}

function bootState(enable: boolean): State {
  const word = enable ? 'enabled' : 'disabled';
  return defineState({
    name: `service.${word}`,
    previewsAside: true,
    summary: `Make sure that a service ${enable ? 'starts' : 'does not start'} at boot, and leave it running or not.`,
    params: {
      ...commonParameters(),
      no_block: moot('Enabling and disabling do not wait for the service.'),
      skip_verify: unused,
    },
    async plan(wanted, context) {
      const { name } = wanted;
      const manager = serviceManager(context);
      if (!(await manager.exists(name))) return (enable ? blocked : unchanged)(missing(name));
      return planSteps(
        `Service ${name}`,
        [enable ? unmaskStep(manager, wanted) : undefined, await bootStep(manager, name, enable)],
        `Service ${name} does not need to be ${word}`,
      );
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
      return planSteps(`Service ${name}`, [
        { verb: word, changes, apply: (acting) => systemd.setMasked(acting, name, masked, runtime) },
      ]);
    },
  });
}

export function serviceStates(): State[] {
  return [
    defineState({
      name: 'service.running',
      previewsAside: true,
      summary: 'Make sure that a service is running. A change in a watched state restarts or reloads it.',
      params: serviceParameters(),
      plan: (wanted, context, watched) =>
        running(serviceManager(context), wanted, watched ? 'with other steps' : 'never'),
      react: (wanted, context) => running(serviceManager(context), wanted, 'always'),
    }),
    defineState({
      name: 'service.dead',
      previewsAside: true,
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
