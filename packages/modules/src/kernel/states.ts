import { oneLine, oneWord } from '@muster/host';
import { blankable, defineCustomState as defineState, flag, foreseen, type State, withoutTool } from '@muster/runtime';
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
      plan({ name, value, config = defaultSysctlFile() }) {
        const text = oneLine.readAt('value', typeof value === 'boolean' ? Number(value) : str(value));
        if (runningValue(name) === undefined) return blocked(`The kernel has no setting ${name}`);
        if (isPersisted(name, text, config)) return unchanged(`${name} is ${text}`);
        return foreseen({ subject: name, verb: `set to ${text}`, changes: { [name]: value } }, () =>
          persistValue(name, text, config),
        );
      },
    }),
    defineState({
      name: 'kmod.present',
      summary: 'Make sure that kernel modules are loaded.',
      params: modules,
      async plan({ name, persist, mods = [name] }, context) {
        const needed: string[] = [];
        for (const module of mods) {
          const obstacle = isLoaded(module) ? undefined : withoutTool(context, 'modprobe');
          if (obstacle) return obstacle;
          const availability = isLoaded(module) ? 'loaded' : await availabilityOf(context, module);
          if (availability === 'missing') return blocked(`This kernel has no module ${module}`);
          if (availability === 'loadable' || (persist && !isPersistent(module))) needed.push(module);
        }
        if (needed.length === 0) return unchanged(`The kernel has ${mods.join(', ')}`);
        return foreseen(
          { subject: needed.join(', '), verb: 'loaded', changes: new Map(needed.map((module) => [module, 'loaded'])) },
          async () => {
            for (const module of needed) await loadModule(context, module, persist);
          },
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
        const found = mods.filter((module) => isLoaded(module) || (persist && isPersistent(module)));
        if (found.length === 0) return unchanged(`Not loaded: ${mods.join(', ')}`);
        return foreseen(
          { subject: found.join(', '), verb: 'removed', changes: new Map(found.map((module) => [module, 'removed'])) },
          async () => {
            for (const module of found) await removeModule(context, module, persist, comment);
          },
        );
      },
    }),
  ];
}
