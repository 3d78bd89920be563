import { absolutePath, ExecutionError, lookThrough } from '@muster/host';
import { defineState, type NamedStep, planSteps, type State, unlessSupplied, withoutTool } from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { str } from '@muster/values';
import { contentsOf } from './contents.ts';
import { format, formatParameters, objection, PACKAGED_TYPES, probedName } from './format.ts';
import { readSettings, settingsOf, tuning, writeSetting } from './settings.ts';

export function blockdevStates(): State[] {
  return [
    defineState({
      name: 'blockdev.formatted',
      summary: 'Make sure that a device or an image holds a file system. Without force, only a blank one is formatted.',
      params: { name: absolutePath, ...formatParameters },
      async plan(args, context) {
        const { name, fs_type } = args;
        if (!lookThrough(name)) return unlessSupplied(context, `${name} does not exist`);
        const contents = await contentsOf(context, name);
        if (contents.type === probedName(fs_type)) return unchanged(`${name} holds ${fs_type}`);
        const problem = objection(name, contents, args);
        if (problem) return failed(problem);
        if (!PACKAGED_TYPES.test(fs_type) && !context.host.hasTool(`mkfs.${fs_type}`))
          return unlessSupplied(
            context,
            `${fs_type} is not a known type of file system, and mkfs.${fs_type} is not installed`,
          );
        return (
          withoutTool(context, `mkfs.${fs_type}`) ??
          planSteps(name, [
            {
              verb: `formatted with ${fs_type}${contents.occupant ? ` in place of ${contents.occupant}` : ''}`,
              changes: { new: fs_type, old: contents.type },
              apply: (acting) => format(acting, name, args),
            },
          ])
        );
      },
    }),
    defineState({
      name: 'blockdev.tuned',
      summary: "Make sure of a block device's read-ahead, and of whether it can be written.",
      params: { name: absolutePath, ...tuning },
      async plan(args, context) {
        const { name } = args;
        if (!lookThrough(name)?.isBlockDevice()) return blocked(`${name} is not a block device`);
        const settings = settingsOf(args);
        const getters = settings.map(({ getter }) => getter);
        const shown = await readSettings(context, name, getters);
        const steps = settings.map((setting): NamedStep | undefined => {
          const { key, wanted, getter, read } = setting;
          if (read(shown[getter]) === wanted) return undefined;
          return {
            verb: 'tuned',
            changes: { [key]: `Changed from ${str(read(shown[getter]))} to ${str(wanted)}` },
            async apply(acting) {
              await writeSetting(acting, name, setting);
              // The kernel rounds a read-ahead down to whole pages.
              const now = read((await readSettings(acting, name, [getter]))[getter]);
              if (now !== wanted) throw new ExecutionError(`the kernel set ${key} of ${name} to ${str(now)}`);
            },
          };
        });
        return planSteps(name, steps);
      },
    }),
  ];
}
