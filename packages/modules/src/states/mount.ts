import { existsSync } from 'node:fs';
import { createFolders } from '@muster/config';
import { blocked, change, failed, type Plan, unchanged } from '@muster/states';
import { dict, type InferFields, messageOf, type Plain, pythonRegex, str, t, toValue } from '@muster/values';
import { withoutEndSlash } from '../files/paths.ts';
import { operand, runTool } from '../host/tool.ts';
import { blankable, count, flag, moot, oneOrMore, textList } from '../parameters.ts';
import {
  type FstabEdit,
  fstabEdit,
  fstabEntries,
  fstabField,
  fstabRemoval,
  matchOn,
  mountOptions,
} from '../settings/fstab.ts';
import { compareDevice, deviceOf, isOfOtherType } from '../settings/mount-devices.ts';
import {
  activeSwaps,
  lackingOptions,
  type Mount,
  mountAt,
  mountDevice,
  remountDevice,
  resolved,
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

const mountedParameters = {
  name: mountPoint,
  device: fstabField,
  fstype: fstabField,
  mkmnt: flag.default(false).about('Creates the mount point.'),
  opts: mountOptions,
  dump: count.default(0),
  pass_num: count.default(0),
  config,
  persist: flag.default(true),
  mount: flag.default(true).about('With False, only fstab is changed.'),
  user: t.text.optional(),
  match_on: matchOn,
  hidden_opts: textList.default([]).about('Options whose absence is no reason to remount.'),
  device_name_regex: oneOrMore
    .default([])
    .about('A mounted device whose name starts with a match counts as the wanted one.'),
  extra_mount_invisible_options: textList.default([]).about('More hidden_opts.'),
  extra_mount_invisible_keys: textList.default([]).about('The same for options with any value, such as size.'),
  extra_mount_ignore_fs_keys: t.dict.optional().about('Such keys, by type of file system.'),
  extra_mount_translate_options: t.dict.optional().about('For an option, the spelling in which the kernel shows it.'),
  bind_mount_copy_active_opts: moot('A bind mount gets the options that are given, and never those of its source.'),
};

type Mounted = InferFields<typeof mountedParameters>;

function optionsToRemountFor(active: Mount, args: Mounted): string[] {
  const hidden = [...args.hidden_opts, ...args.extra_mount_invisible_options];
  const keys = [
    ...args.extra_mount_invisible_keys,
    ...textList.default([]).read(args.extra_mount_ignore_fs_keys?.get(args.fstype)),
  ];
  const shown = args.opts.map((option) => str(args.extra_mount_translate_options?.get(option) ?? option));
  return lackingOptions(active, shown).filter(
    (option) => !hidden.includes(option) && !keys.includes(option.replace(/=.*/, '')),
  );
}

function remounting(args: Mounted, context: StateContext, reason: string): Step {
  return {
    what: `remounted ${reason}`,
    act: () => remountDevice(context, args).then(() => ({ umount: `Remounted ${reason}` })),
  };
}

const watchedRemount = (args: Mounted, context: StateContext): Step =>
  remounting(args, context, 'for a watched change');

/** The steps, or the plan of a state that cannot go on. */
async function mountSteps(args: Mounted, context: StateContext): Promise<Step[] | Plan> {
  const { name, device, user } = args;
  const active = mountAt(name);
  const mounting = { what: 'mounted', act: () => mountDevice(context, args).then(() => ({ mount: true })) };
  if (!active)
    return args.mkmnt || existsSync(name)
      ? [mounting]
      : blocked(`The mount point ${name} does not exist. mkmnt would create it.`);
  const anew = (reason: string): Step[] => [
    {
      what: `unmounted ${reason}`,
      act: () => unmount(context, name, user).then(() => ({ umount: `Unmounted ${active.device} ${reason}` })),
    },
    mounting,
  ];
  const isAccepted = args.device_name_regex.some((pattern) =>
    [active.device, resolved(active.device)].some((each) => each.search(pythonRegex(pattern)) === 0),
  );
  const verdict = isAccepted ? 'same' : await compareDevice(context, active, args);
  if (verdict === 'missing') return blocked(`${device} does not exist, and ${name} holds ${active.device}`);
  if (verdict === 'other') return anew(`to make room for ${device}`);
  if (isOfOtherType(active, args)) return blocked(`${active.device} holds ${active.fstype}, not ${args.fstype}`);
  const lacking = optionsToRemountFor(active, args);
  if (lacking.length === 0) return [];
  const reason = `for the options ${lacking.join(',')}`;
  // A network file system keeps most of its options through a remount.
  return /^(nfs|cifs|fuse)/.test(active.fstype) ? anew(reason) : [remounting(args, context, reason)];
}

function mountPointSteps({ name, mkmnt }: Mounted): Step[] {
  const act = async () => {
    createFolders(name);
    return { mkmnt: true };
  };
  return mkmnt && !mountAt(name) && !existsSync(name) ? [{ what: 'created', act }] : [];
}

export function mountStates(): State[] {
  return [
    defineState({
      name: 'mount.mounted',
      summary: 'Make sure that a file system is mounted, now and after a reboot.',
      params: mountedParameters,
      async plan(args, context, watched) {
        const { name, device, fstype, match_on } = args;
        const steps = args.mount ? await mountSteps(args, context) : mountPointSteps(args);
        if (!Array.isArray(steps)) return steps;
        const entry = {
          name,
          device,
          fstype,
          opts: args.opts.join(','),
          dump: String(args.dump),
          pass_num: String(args.pass_num),
        };
        const edit = args.persist ? fstabEdit(args.config, entry, match_on) : undefined;
        if (watched && edit && args.mount && steps.length === 0) steps.push(watchedRemount(args, context));
        return planSteps(name, [...steps, persisting(edit, args.config)]);
      },
      async react(args, context) {
        // A state that has just failed gets here too, and a remount must not pass for its success.
        const steps = args.mount ? await mountSteps(args, context) : [];
        if (!Array.isArray(steps)) return steps;
        const remounts = steps.length === 0 && mountAt(args.name);
        return planSteps(args.name, remounts ? [watchedRemount(args, context)] : steps);
      },
    }),
    defineState({
      name: 'mount.unmounted',
      summary: 'Make sure that nothing is mounted at a path.',
      params: {
        name: mountPoint,
        device: blankable(t.text).about('Only if it is this device.'),
        config,
        persist: flag.default(false).about('Also removes it from fstab.'),
        user: t.text.optional(),
      },
      async plan({ name, device, config, persist, user }, context) {
        const active = mountAt(name);
        const verdict =
          active && (device === undefined ? 'same' : await compareDevice(context, active, { name, device }));
        if (verdict === 'missing')
          return failed(`${device} does not exist, so it cannot be told from ${active?.device} at ${name}`);
        const act = async () => {
          // A path may have several mounts on top of each other.
          do await unmount(context, name, user);
          while (device === undefined && mountAt(name));
          return { umount: true };
        };
        const removal = persist ? fstabRemoval(config, name, device) : undefined;
        return planSteps(name, [
          verdict === 'same' ? { what: 'unmounted', act } : undefined,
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
