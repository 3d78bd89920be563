import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  succeeds,
  unsupported,
} from '@muster/runtime';
import { globMatcher, t } from '@muster/values';
import { isServiceRunning, serviceManager, systemdOnly } from './choose.ts';
import type { ServiceAction, ServiceManager } from './manager.ts';
import { Systemd } from './systemd.ts';

const name = t.text;
const options = { root: unsupported() };

function question(
  word: string,
  summary: string,
  answer: (manager: ServiceManager, name: string) => Promise<boolean>,
): ExecutionFunction {
  return defineFunction({
    name: `service.${word}`,
    summary,
    example: 'nginx',
    params: { name },
    options,
    keywords: true,
    readOnly: true,
    run: ({ name }, context) => answer(serviceManager(context), name),
  });
}

function listing(word: string, what: string, list: (context: FunctionContext) => Promise<string[]>): ExecutionFunction {
  return defineFunction({
    name: `service.get_${word}`,
    summary: `List ${what}.`,
    options,
    run: (_, context) => list(context),
  });
}

function command(
  word: string,
  summary: string,
  act: (context: FunctionContext, manager: ServiceManager, name: string, noBlock: boolean) => Promise<void>,
): ExecutionFunction {
  return defineFunction({
    name: `service.${word}`,
    summary,
    example: 'nginx',
    params: {
      name,
      // Salt's force_reload alone does not wait by default, and so cannot know whether it worked.
      no_block: (word === 'force_reload' ? flag.optional().ifEmpty(false) : flag.default(false)).about(
        'systemd only: does not wait for the result. By default every command waits.',
      ),
      unmask: flag.default(false).about('systemd only: removes a mask first.'),
      unmask_runtime: flag.default(false).about('systemd only: removes a runtime mask first.'),
    },
    options,
    async run({ name, no_block = false, unmask, unmask_runtime }, context) {
      const manager = serviceManager(context);
      if (manager instanceof Systemd && unmask) await manager.setMasked(context, name, false, false);
      if (manager instanceof Systemd && unmask_runtime) await manager.setMasked(context, name, false, true);
      // Under systemd, Salt raises an error for all but these two.
      const isLenient = !(manager instanceof Systemd) || word === 'stop' || word === 'disable';
      return isLenient
        ? succeeds(context, () => act(context, manager, name, no_block))
        : act(context, manager, name, no_block).then(() => true);
    },
  });
}

function action(word: ServiceAction, summary: string): ExecutionFunction {
  return command(word.replace('-', '_'), summary, (context, manager, name, noBlock) =>
    manager.act(context, word, name, noBlock),
  );
}

function systemdFunctions(): ExecutionFunction[] {
  const params = { name, runtime: flag.default(false).about('The kind of mask that lasts until the next boot.') };
  return [
    listing('static', 'the units that only other units start', (context) => systemdOnly(context).allIn('static')),
    defineFunction({
      name: 'service.systemctl_reload',
      summary: 'Make systemd read its unit files again.',
      run: (_, context) =>
        systemdOnly(context)
          .reloadUnits(context)
          .then(() => true),
    }),
    defineFunction({
      name: 'service.show',
      summary: "Return a unit's properties.",
      params: { name },
      options,
      run: ({ name }, context) => systemdOnly(context).properties(name),
    }),
    defineFunction({
      name: 'service.masked',
      summary: 'Say whether a unit is masked.',
      params,
      options,
      run: ({ name, runtime }, context) => systemdOnly(context).isMasked(name, runtime),
    }),
    ...[true, false].map((masked) =>
      defineFunction({
        name: masked ? 'service.mask' : 'service.unmask',
        summary: masked ? 'Make a unit impossible to start.' : "Remove a unit's mask.",
        params,
        options,
        async run({ name, runtime }, context) {
          await systemdOnly(context).setMasked(context, name, masked, runtime);
          return true;
        },
      }),
    ),
    defineFunction({
      name: 'service.offline',
      summary: 'Say whether systemd is installed but not running.',
      run: (_, context) => serviceManager(context).isOffline,
    }),
  ];
}

export function serviceFunctions(): ExecutionFunction[] {
  const isEnabled = async (manager: ServiceManager, name: string): Promise<boolean> =>
    (await manager.bootState(name)) !== 'disabled';
  return [
    defineFunction({
      name: 'service.status',
      summary: 'Say whether a service is running. A pattern gives a dictionary.',
      example: 'nginx',
      params: { name, sig: t.text.optional().about('SysV only: looks for a process whose command matches this.') },
      async run({ name, sig }, context) {
        const manager = serviceManager(context);
        if (!/[*?[]/.test(name)) return isServiceRunning(manager, name, sig);
        const names = (await manager.all()).filter(globMatcher(name));
        const statuses = new Map<string, boolean>();
        for (const each of names) statuses.set(each, !/@(\.|$)/.test(each) && (await manager.isRunning(each)));
        return statuses;
      },
    }),
    question('available', 'Say whether a service exists.', (manager, name) => manager.exists(name)),
    question(
      'missing',
      'Say whether a service does not exist.',
      async (manager, name) => !(await manager.exists(name)),
    ),
    question('enabled', 'Say whether a service starts at boot.', isEnabled),
    question(
      'disabled',
      'Say whether a service does not start at boot.',
      async (...args) => !(await isEnabled(...args)),
    ),
    listing('all', 'all services', (context) => serviceManager(context).all()),
    listing('enabled', 'the services that start at boot', (context) => serviceManager(context).allEnabled()),
    listing('disabled', 'the services that do not start at boot', (context) => serviceManager(context).allDisabled()),
    listing('running', 'the running services', (context) => serviceManager(context).allRunning()),
    action('start', 'Start a service.'),
    action('stop', 'Stop a service.'),
    action('restart', 'Restart a service.'),
    action('reload', 'Make a service read its configuration again.'),
    action('force-reload', 'Reload a service, or restart it if it cannot reload.'),
    command('enable', 'Make a service start at boot.', (context, manager, name) =>
      manager.setEnabled(context, name, true),
    ),
    command('disable', 'Keep a service from starting at boot.', (context, manager, name) =>
      manager.setEnabled(context, name, false),
    ),
    ...systemdFunctions(),
  ];
}
