import { ExecutionError, oneLine, oneWord, tryTool } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, orReason } from '@muster/runtime';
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

function settingValue(name: string): string {
  const value = runningValue(name);
  if (value === undefined) throw new ExecutionError(`the kernel has no setting ${name}`);
  return value;
}

async function modulesAffectedBy(work: () => Promise<void>): Promise<string[]> {
  const before = loadedModules();
  await work();
  const after = loadedModules();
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
      run: ({ name }, context) => orReason(context, async () => settingValue(name)),
    }),
    defineFunction({
      name: 'sysctl.default_config',
      summary: 'Give the file in which settings are kept.',
      run: defaultSysctlFile,
    }),
    defineFunction({
      name: 'sysctl.show',
      summary: 'Give all kernel settings, or those of a file.',
      params: { config_file: t.text.optional() },
      async run({ config_file }, context) {
        if (config_file) return storedValues(config_file);
        const { stdout } = await tryTool(context, ['sysctl', '-a']);
        return new Map([...stdout.matchAll(/^(\S+) = ?(.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
      },
    }),
    defineFunction({
      name: 'sysctl.assign',
      summary: 'Change a kernel setting until the next boot.',
      ...setting,
      run({ name, value }) {
        assignValue(name, value);
        return new Map([[name, settingValue(name)]]);
      },
    }),
    defineFunction({
      name: 'sysctl.persist',
      summary: 'Change a kernel setting for good.',
      example: setting.example,
      params: { ...setting.params, config: t.text.optional() },
      run: ({ name, value, config = defaultSysctlFile() }) =>
        isPersisted(name, value, config) ? 'Already set' : persistValue(name, value, config).then(() => 'Updated'),
    }),
    defineFunction({
      name: 'kmod.mod_list',
      summary: 'List the loaded kernel modules.',
      params: { only_persist: persist },
      run: ({ only_persist }) => (only_persist ? persistentModules() : loadedModules()),
    }),
    defineFunction({
      name: 'kmod.is_loaded',
      summary: 'Tell whether a kernel module is loaded.',
      example: 'kvm',
      params: { mod: oneWord },
      run: ({ mod }) => isLoaded(mod),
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
        orReason(context, () => modulesAffectedBy(() => loadModule(context, bound.mod, bound.persist))),
    }),
    defineFunction({
      name: 'kmod.remove',
      summary: 'Unload a kernel module, and list those that went.',
      example: 'kvm',
      params: { mod: oneWord, persist, comment: flag.default(true) },
      run: (bound, context) =>
        orReason(context, () =>
          modulesAffectedBy(() => removeModule(context, bound.mod, bound.persist, bound.comment)),
        ),
    }),
  ];
}
