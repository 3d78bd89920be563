import { ExecutionError, oneLine, oneWord, type ReadOnlyHost, tryQuery } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, type Observer, orReason } from '@muster/runtime';
import { t } from '@muster/values';
import { availabilityOf, isLoaded, loadedModules, loadModule, persistentModules, removeModule } from './modules.ts';
import {
  assignValue,
  defaultSysctlFile,
  isPersisted,
  persistValue,
  runningValue,
  storedValues,
  sysctlName,
} from './sysctl.ts';

function settingValue(host: ReadOnlyHost, name: string): string {
  const value = runningValue(host, name);
  if (value === undefined) throw new ExecutionError(`the kernel has no setting ${name}`);
  return value;
}

async function modulesAffectedBy(context: Observer, work: () => Promise<void>): Promise<string[]> {
  const before = loadedModules(context);
  await work();
  const after = loadedModules(context);
  return [...after.filter((name) => !before.includes(name)), ...before.filter((name) => !after.includes(name))];
}

export function kernelFunctions(): ExecutionFunction[] {
  const setting = { example: 'vm.swappiness 10', params: { name: sysctlName, value: oneLine } };
  const persist = flag.default(false);
  return [
    defineFunction({
      name: 'sysctl.get',
      summary: 'Give a kernel setting.',
      example: 'vm.swappiness',
      params: { name: sysctlName },
      run: ({ name }, context) => orReason(context, async () => settingValue(context.host, name)),
    }),
    defineFunction({
      name: 'sysctl.default_config',
      summary: 'Give the file in which settings are kept.',
      run: (_, { host }) => defaultSysctlFile(host),
    }),
    defineFunction({
      name: 'sysctl.show',
      summary: 'Give all kernel settings, or those of a file.',
      params: { config_file: t.text.optional() },
      async run({ config_file }, context) {
        if (config_file) return storedValues(context.host, config_file);
        const { stdout } = await tryQuery(context, ['sysctl', '-a']);
        return new Map([...stdout.matchAll(/^(\S+) = ?(.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
      },
    }),
    defineFunction({
      name: 'sysctl.assign',
      summary: 'Change a kernel setting until the next boot.',
      ...setting,
      run({ name, value }, { host }) {
        assignValue(host, name, value);
        return new Map([[name, settingValue(host, name)]]);
      },
    }),
    defineFunction({
      name: 'sysctl.persist',
      summary: 'Change a kernel setting for good.',
      example: setting.example,
      params: { ...setting.params, config: t.text.optional() },
      async run({ name, value, config }, { host }) {
        const file = config ?? defaultSysctlFile(host);
        if (isPersisted(host, name, value, file)) return 'Already set';
        await persistValue(host, name, value, file);
        return 'Updated';
      },
    }),
    defineFunction({
      name: 'kmod.mod_list',
      summary: 'List the loaded kernel modules.',
      params: { only_persist: persist },
      run: ({ only_persist }, context) => (only_persist ? persistentModules(context) : loadedModules(context)),
    }),
    defineFunction({
      name: 'kmod.is_loaded',
      summary: 'Tell whether a kernel module is loaded.',
      example: 'kvm',
      params: { mod: oneWord },
      run: ({ mod }, context) => isLoaded(context, mod),
    }),
    defineFunction({
      name: 'kmod.check_available',
      summary: 'Tell whether the kernel has a module.',
      example: 'kvm',
      params: { mod: oneWord },
      run: async ({ mod }, context) => (await availabilityOf(context, mod)) !== 'missing',
    }),
    defineFunction({
      name: 'kmod.load',
      summary: 'Load a kernel module, and list those that came in.',
      example: 'kvm',
      params: { mod: oneWord, persist },
      run: (bound, context) =>
        orReason(context, () => modulesAffectedBy(context, () => loadModule(context, bound.mod, bound.persist))),
    }),
    defineFunction({
      name: 'kmod.remove',
      summary: 'Unload a kernel module, and list those that went.',
      example: 'kvm',
      params: { mod: oneWord, persist, comment: flag.default(true) },
      run: (bound, context) =>
        orReason(context, () =>
          modulesAffectedBy(context, () => removeModule(context, bound.mod, bound.persist, bound.comment)),
        ),
    }),
  ];
}
