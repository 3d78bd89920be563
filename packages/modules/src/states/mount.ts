import { existsSync } from 'node:fs';
import { blocked, change, type Plan, unchanged } from '@muster/states';
import { dict, type InferFields, messageOf, type Plain, t, toValue } from '@muster/values';
import { operand, runTool } from '../host/tool.ts';
import { count, flag, textList, unused } from '../parameters.ts';
import {
  FSTAB_FIELDS,
  type FstabEdit,
  fstabEdit,
  fstabEntries,
  fstabRemoval,
  withoutEndSlash,
} from '../settings/fstab.ts';
import {
  activeSwaps,
  deviceOf,
  isMountOf,
  lackingOptions,
  mountAt,
  mountDevice,
  remountDevice,
  unmount,
} from '../settings/mounts.ts';
import { defineState, type State, type StateContext } from './define.ts';

interface Step {
  readonly what: string;
  /** Gives what it changed. */
  act(): Promise<Record<string, Plain | undefined>>;
}

function planSteps(name: string, wanted: readonly (Step | undefined)[]): Plan {
  const steps = wanted.filter((step) => step !== undefined);
  if (steps.length === 0) return unchanged(`${name} is as it should be`);
  const what = steps.map((step) => step.what).join(' and ');
  return change({ comment: `${name} would be ${what}` }, async () => {
    const changes = dict();
    try {
      for (const { act } of steps)
        for (const [key, value] of Object.entries(await act())) changes.set(key, toValue(value ?? null));
      return { comment: `${name} was ${what}`, changes };
    } catch (error) {
      return { result: false, comment: messageOf(error), changes };
    }
  });
}

function persisting(edit: FstabEdit | undefined, config: string): Step | undefined {
  return edit && { what: `written to ${config}`, act: () => edit.save().then(() => ({ persist: edit.kind })) };
}

const mountPoint = t.text.refined('an absolute path', (path) =>
  path.startsWith('/') ? withoutEndSlash(path) : undefined,
);
const config = t.text.default('/etc/fstab');
const matchOn = textList
  .refined(`auto, or some of ${FSTAB_FIELDS.join(', ')}`, (names) =>
    names[0] === 'auto' ? [] : t.list(t.oneOf(FSTAB_FIELDS)).read(names),
  )
  .default([])
  .about('The fields by which its line in fstab is found.');

const mountedParameters = {
  name: mountPoint,
  device: t.text,
  fstype: t.text,
  mkmnt: flag.default(false).about('Creates the mount point.'),
  opts: textList.default(['defaults']),
  dump: count.default(0),
  pass_num: count.default(0),
  config,
  persist: flag.default(true),
  mount: flag.default(true).about('With False, only fstab is changed.'),
  user: t.text.optional(),
  match_on: matchOn,
  hidden_opts: textList.default([]).about('Options whose absence is no reason to remount.'),
  device_name_regex: unused,
  extra_mount_invisible_options: unused,
  extra_mount_invisible_keys: unused,
  extra_mount_ignore_fs_keys: unused,
  extra_mount_translate_options: unused,
};

type Mounted = InferFields<typeof mountedParameters>;

async function mountStep(args: Mounted, context: StateContext): Promise<Step | undefined> {
  const { name, device, opts, user } = args;
  const active = mountAt(name);
  const mountAnew = async (): Promise<void> => {
    await unmount(context, name, user);
    await mountDevice(context, args);
  };
  if (!active) return { what: 'mounted', act: () => mountDevice(context, args).then(() => ({ mount: true })) };
  if (!(await isMountOf(context, name, active, device, opts))) {
    return {
      what: `mounted from ${device}`,
      act: () =>
        mountAnew().then(() => ({ umount: `Unmounted ${active.device}, since ${device} is wanted`, mount: true })),
    };
  }
  const lacking = lackingOptions(active, opts).filter((option) => !args.hidden_opts.includes(option));
  if (lacking.length === 0) return undefined;
  // A network file system keeps most of its options through a remount.
  const act = /^(nfs|cifs|fuse)/.test(active.fstype) ? mountAnew : () => remountDevice(context, args);
  return {
    what: `remounted with ${lacking.join(',')}`,
    act: () => act().then(() => ({ umount: `Remounted for the options ${lacking.join(',')}` })),
  };
}

export function mountStates(): State[] {
  return [
    defineState({
      name: 'mount.mounted',
      summary: 'Make sure that a file system is mounted, now and after a reboot.',
      params: mountedParameters,
      async plan(args, context) {
        const { name, device, fstype, match_on } = args;
        if (args.mount && !args.mkmnt && !mountAt(name) && !existsSync(name))
          return blocked(`The mount point ${name} does not exist. mkmnt would create it.`);
        const entry = {
          name,
          device,
          fstype,
          opts: args.opts.join(','),
          dump: String(args.dump),
          pass_num: String(args.pass_num),
        };
        const edit = args.persist
          ? fstabEdit(args.config, entry, match_on.length > 0 ? match_on : undefined)
          : undefined;
        return planSteps(name, [
          args.mount ? await mountStep(args, context) : undefined,
          persisting(edit, args.config),
        ]);
      },
      react: (args, context) =>
        planSteps(args.name, [
          {
            what: 'remounted',
            act: () =>
              remountDevice(context, args).then(() => ({ umount: 'Remounted, since a watched state changed' })),
          },
        ]),
    }),
    defineState({
      name: 'mount.unmounted',
      summary: 'Make sure that nothing is mounted at a path.',
      params: {
        name: mountPoint,
        device: t.text.optional().about('Only if it is this device.'),
        config,
        persist: flag.default(false).about('Also removes it from fstab.'),
        user: t.text.optional(),
      },
      async plan({ name, device, config, persist, user }, context) {
        const active = mountAt(name);
        const isMounted = active && (device === undefined || (await isMountOf(context, name, active, device, [])));
        const removal = persist ? fstabRemoval(config, name, device) : undefined;
        return planSteps(name, [
          isMounted
            ? { what: 'unmounted', act: () => unmount(context, name, user).then(() => ({ umount: true })) }
            : undefined,
          removal && { what: `removed from ${config}`, act: () => removal().then(() => ({ persist: 'purged' })) },
        ]);
      },
    }),
    defineState({
      name: 'mount.swap',
      summary: 'Make sure that a device or file is used as swap.',
      params: { name: t.text, persist: flag.default(true), config },
      async plan({ name, persist, config }, context) {
        const device = await deviceOf(context, name);
        if (!existsSync(device)) return blocked(`${name} does not exist`);
        const isListed = fstabEntries(config).some(
          (entry) => entry.fstype === 'swap' && [name, device].includes(entry.device),
        );
        const entry = { device: name, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
        const activate = (): Promise<Record<string, string | undefined>> =>
          runTool(context, ['swapon', operand(name, 'device')]).then(() => activeSwaps().get(device) ?? {});
        return planSteps(name, [
          activeSwaps().has(device) ? undefined : { what: 'activated', act: activate },
          persisting(persist && !isListed ? fstabEdit(config, entry) : undefined, config),
        ]);
      },
    }),
  ];
}
