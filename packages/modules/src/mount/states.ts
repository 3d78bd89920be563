import { existsSync } from 'node:fs';
import { lookThrough, operand, runTool, withoutEndSlash } from '@muster/host';
import {
  blankable,
  count,
  defineState,
  flag,
  moot,
  type NamedStep,
  oneOrMore,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  textList,
} from '@muster/runtime';
import { blocked, failed } from '@muster/states';
import { type InferFields, pythonRegex, str, t } from '@muster/values';
import { compareDevice, deviceOf, isOfOtherType } from './devices.ts';
import { type FstabEdit, fstabEdit, fstabEntries, fstabField, fstabRemoval, matchOn, mountOptions } from './fstab.ts';
import {
  activeSwaps,
  lackingOptions,
  type Mount,
  mountAt,
  mountDevice,
  remountDevice,
  resolved,
  unmount,
} from './mounts.ts';

function persisting(edit: FstabEdit | undefined, config: string): NamedStep | undefined {
  return (
    edit && { verb: `written to ${config}`, changes: { persist: edit.kind }, apply: ({ host }) => edit.save(host) }
  );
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

function remounting(args: Mounted, reason: string): NamedStep {
  return {
    verb: `remounted ${reason}`,
    changes: { umount: `Remounted ${reason}` },
    apply: (context) => remountDevice(context, args),
  };
}

const watchedRemount = (args: Mounted): NamedStep => remounting(args, 'for a watched change');

/** The steps, or the plan of a state that cannot go on. */
async function mountSteps(args: Mounted, context: PlanContext): Promise<NamedStep[] | Plan> {
  const { name, device, user } = args;
  const active = mountAt(context, name);
  const mounting: NamedStep = {
    verb: 'mounted',
    changes: { mount: true },
    apply: (acting) => mountDevice(acting, args),
  };
  if (!active)
    return args.mkmnt || existsSync(name)
      ? [mounting]
      : blocked(`The mount point ${name} does not exist. mkmnt would create it.`);
  const anew = (reason: string): NamedStep[] => [
    {
      verb: `unmounted ${reason}`,
      changes: { umount: `Unmounted ${active.device} ${reason}` },
      apply: (acting) => unmount(acting, name, user),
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
  return /^(nfs|cifs|fuse)/.test(active.fstype) ? anew(reason) : [remounting(args, reason)];
}

function mountPointSteps({ name, mkmnt }: Mounted, context: PlanContext): NamedStep[] {
  if (!mkmnt || mountAt(context, name) || existsSync(name)) return [];
  return [{ verb: 'created', changes: { mkmnt: true }, apply: ({ host }) => host.createFolders(name) }];
}

export function mountStates(): State[] {
  return [
    defineState({
      name: 'mount.mounted',
      summary: 'Make sure that a file system is mounted, now and after a reboot.',
      params: mountedParameters,
      async plan(args, context, watched) {
        const { name, device, fstype, match_on } = args;
        const steps = args.mount ? await mountSteps(args, context) : mountPointSteps(args, context);
        if (!Array.isArray(steps)) return steps;
        const entry = {
          name,
          device,
          fstype,
          opts: args.opts.join(','),
          dump: String(args.dump),
          pass_num: String(args.pass_num),
        };
        const edit = args.persist ? fstabEdit(context, args.config, entry, match_on) : undefined;
        if (watched && edit && args.mount && steps.length === 0) steps.push(watchedRemount(args));
        return planSteps(name, [...steps, persisting(edit, args.config)]);
      },
      async react(args, context) {
        // A state that has just failed gets here too, and a remount must not pass for its success.
        const steps = args.mount ? await mountSteps(args, context) : [];
        if (!Array.isArray(steps)) return steps;
        const remounts = steps.length === 0 && mountAt(context, args.name);
        return planSteps(args.name, remounts ? [watchedRemount(args)] : steps);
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
        const active = mountAt(context, name);
        const verdict =
          active && (device === undefined ? 'same' : await compareDevice(context, active, { name, device }));
        if (verdict === 'missing')
          return failed(`${device} does not exist, so it cannot be told from ${active?.device} at ${name}`);
        const unmounting: NamedStep = {
          verb: 'unmounted',
          changes: { umount: true },
          async apply(acting) {
            // A path may have several mounts on top of each other.
            do await unmount(acting, name, user);
            while (device === undefined && mountAt(acting, name));
          },
        };
        const removal = persist ? fstabRemoval(context, config, name, device) : undefined;
        return planSteps(name, [
          verdict === 'same' ? unmounting : undefined,
          removal && {
            verb: `removed from ${config}`,
            changes: { persist: 'purged' },
            apply: ({ host }) => removal(host),
          },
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
        const isListed = fstabEntries(context, config).some(
          (entry) => entry.fstype === 'swap' && [name, device].includes(entry.device),
        );
        const entry = { device: name, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
        const activating: NamedStep = {
          verb: 'activated',
          changes: { type: lookThrough(device)?.isFile() ? 'file' : 'partition' },
          async apply(acting) {
            await runTool(acting, ['swapon', operand(name, 'device')]);
            // The kernel decides the size and the priority.
            return { changes: activeSwaps(acting).get(device) ?? {} };
          },
        };
        return planSteps(name, [
          activeSwaps(context).has(device) ? undefined : activating,
          persisting(persist && !isListed ? fstabEdit(context, config, entry) : undefined, config),
        ]);
      },
    }),
  ];
}
