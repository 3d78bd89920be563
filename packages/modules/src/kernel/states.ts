import { oneLine, oneWord } from '@muster/host';
import { blankable, defineState, flag, planSteps, type State, withoutTool } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { str, t } from '@muster/values';
import { availabilityOf, isLoaded, isPersistent, loadModule, removeModule } from './modules.ts';
import { defaultSysctlFile, isPersisted, persistValue, runningValue, sysctlName } from './sysctl.ts';

export function kernelStates(): State[] {
  const sysctlValue = t.custom('a value', (value) => value ?? undefined);
  const modules = {
    name: t.text,
    persist: flag.default(false).about('Also at the next boot.'),
    mods: blankable(t.list(oneWord)).about('Several modules, in place of the name.'),
  };
  return [
    defineState({
      name: 'sysctl.present',
      summary: 'Make sure that a kernel setting has a value, now and after a reboot.',
      params: { name: sysctlName, value: sysctlValue, config: blankable(t.text).about('The file that keeps it.') },
      plan({ name, value, config }, { host }) {
        const file = config ?? defaultSysctlFile(host);
        const text = oneLine.readAt('value', typeof value === 'boolean' ? Number(value) : str(value));
        if (runningValue(host, name) === undefined) return blocked(`The kernel has no setting ${name}`);
        if (isPersisted(host, name, text, file)) return unchanged(`${name} is ${text}`);
        return planSteps(name, [
          {
            verb: `set to ${text}`,
            changes: { [name]: value },
            apply: (acting) => persistValue(acting.host, name, text, file),
          },
        ]);
      },
    }),
    defineState({
      name: 'kmod.present',
      summary: 'Make sure that kernel modules are loaded.',
      params: modules,
      async plan({ name, persist, mods = [name] }, context) {
        const needed: string[] = [];
        for (const module of mods) {
          const obstacle = isLoaded(context, module) ? undefined : withoutTool(context, 'modprobe');
          if (obstacle) return obstacle;
          const availability = isLoaded(context, module) ? 'loaded' : await availabilityOf(context, module);
          if (availability === 'missing') return blocked(`This kernel has no module ${module}`);
          if (availability === 'loadable' || (persist && !isPersistent(context, module))) needed.push(module);
        }
        if (needed.length === 0) return unchanged(`The kernel has ${mods.join(', ')}`);
        return planSteps(
          needed.join(', '),
          needed.map((module) => ({
            verb: 'loaded',
            changes: { [module]: 'loaded' },
            apply: (acting) => loadModule(acting, module, persist),
          })),
        );
      },
    }),
    defineState({
      name: 'kmod.absent',
      summary: 'Make sure that kernel modules are not loaded.',
      params: {
        ...modules,
        comment: flag.default(true).about('Comments the line for booting out, instead of deleting it.'),
      },
      plan({ name, persist, comment, mods = [name] }, context) {
        const found = mods.filter((module) => isLoaded(context, module) || (persist && isPersistent(context, module)));
        if (found.length === 0) return unchanged(`Not loaded: ${mods.join(', ')}`);
        return planSteps(
          found.join(', '),
          found.map((module) => ({
            verb: 'removed',
            changes: { [module]: 'removed' },
            apply: (acting) => removeModule(acting, module, persist, comment),
          })),
        );
      },
    }),
  ];
}
