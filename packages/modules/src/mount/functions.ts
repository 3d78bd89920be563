import { ExecutionError, operand, runTool, valued, withoutEndSlash } from '@muster/host';
import {
  count,
  defineFunction,
  type ExecutionFunction,
  flag,
  optionalText,
  succeeds,
  trueOrReason,
  unsupported,
} from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import { compareDevice, tagOf } from './devices.ts';
import { fstabEdit, fstabEntries, fstabField, fstabRemoval, matchOn, mountOptions } from './fstab.ts';
import { activeMounts, activeSwaps, mountAt, mountDevice, remountDevice, unmount } from './mounts.ts';

export function mountFunctions(): ExecutionFunction[] {
  const config = t.text.default('/etc/fstab');
  const opts = mountOptions;
  const util = unsupported('mount');
  const mounting = {
    example: '/srv /dev/sdb1',
    params: {
      name: t.text,
      device: optionalText.about('By default, the one that fstab gives.'),
      mkmnt: flag.default(false),
      fstype: t.text.optional(),
      opts,
      user: t.text.optional(),
      util,
    },
  };
  return [
    defineFunction({
      name: 'mount.active',
      summary: 'Give the mounted file systems.',
      params: { extended: flag.default(false).about("Adds the kernel's ids and the device's UUID and label.") },
      async run({ extended }, context) {
        const described: Record<string, Plain> = {};
        for (const [name, mount] of activeMounts(context)) {
          const { device, fstype, opts, details } = mount;
          const tags = async () => ({
            device_uuid: (await tagOf(context, mount, 'UUID'))?.toLowerCase() ?? null,
            device_label: (await tagOf(context, mount, 'LABEL')) ?? null,
          });
          described[name] = {
            device,
            alt_device: device,
            fstype,
            opts,
            ...(extended && { ...details, ...(await tags()) }),
          };
        }
        return described;
      },
    }),
    defineFunction({
      name: 'mount.fstab',
      summary: 'Give the entries of fstab.',
      params: { config },
      run: (bound, context) =>
        Object.fromEntries(
          fstabEntries(context, bound.config).map(({ name, device, fstype, opts, dump, pass_num }) => [
            name,
            { device, fstype, opts: opts.split(','), dump, pass: pass_num },
          ]),
        ),
    }),
    defineFunction({
      name: 'mount.swaps',
      summary: 'Give the active swap.',
      run: (_, context) => Object.fromEntries(activeSwaps(context)),
    }),
    defineFunction({
      name: 'mount.is_mounted',
      summary: 'Tell whether something is mounted at a path.',
      example: '/srv',
      params: { name: t.text },
      run: ({ name }, context) => mountAt(context, name) !== undefined,
    }),
    defineFunction({
      name: 'mount.mount',
      summary: 'Mount a device.',
      ...mounting,
      run: (bound, context) => trueOrReason(context, () => mountDevice(context, bound)),
    }),
    defineFunction({
      name: 'mount.remount',
      summary: 'Mount a device again with other options.',
      ...mounting,
      run: (bound, context) =>
        trueOrReason(context, () => (mountAt(context, bound.name) ? remountDevice : mountDevice)(context, bound)),
    }),
    defineFunction({
      name: 'mount.umount',
      summary: 'Unmount a path.',
      example: '/srv',
      params: {
        name: t.text,
        device: optionalText.about('Only if it is this device.'),
        user: t.text.optional(),
        util,
        lazy: flag.default(false).about('Detaches it even if it is in use.'),
      },
      run: ({ name, device, user, lazy }, context) =>
        trueOrReason(context, async () => {
          const active = mountAt(context, name);
          if (active && device && (await compareDevice(context, active, { name, device })) !== 'same')
            throw new ExecutionError(`${name} holds ${active.device}, not ${device}`);
          await unmount(context, name, user, lazy);
        }),
    }),
    defineFunction({
      name: 'mount.swapon',
      summary: 'Start using a device or file as swap.',
      example: '/swapfile',
      params: { name: t.text, priority: count.optional() },
      run: ({ name, priority }, context) =>
        succeeds(context, () => runTool(context, ['swapon', ...valued('-p', priority), operand(name, 'device')])),
    }),
    defineFunction({
      name: 'mount.swapoff',
      summary: 'Stop using a device or file as swap.',
      example: '/swapfile',
      params: { name: t.text },
      run: ({ name }, context) => succeeds(context, () => runTool(context, ['swapoff', operand(name, 'device')])),
    }),
    defineFunction({
      name: 'mount.set_fstab',
      summary: 'Add or change an entry of fstab.',
      example: '/srv /dev/sdb1 ext4',
      params: {
        name: fstabField,
        device: fstabField,
        fstype: fstabField,
        opts,
        dump: count.default(0),
        pass_num: count.default(0),
        config,
        test: flag.default(false).about('With True, says what would happen and changes nothing.'),
        match_on: matchOn,
        not_change: flag.default(false).about('Leaves an entry that exists as it is.'),
      },
      async run(bound, context) {
        const edit = fstabEdit(
          context,
          bound.config,
          {
            ...bound,
            name: withoutEndSlash(bound.name),
            opts: bound.opts.join(','),
            dump: String(bound.dump),
            pass_num: String(bound.pass_num),
          },
          bound.match_on,
        );
        if (edit?.old && bound.not_change) return 'present';
        if (!bound.test) await edit?.save(context.host);
        return edit ? { new: 'new', update: 'change' }[edit.kind] : 'present';
      },
    }),
    defineFunction({
      name: 'mount.rm_fstab',
      summary: 'Remove an entry from fstab.',
      example: '/srv /dev/sdb1',
      params: { name: t.text, device: t.text.optional(), config },
      async run(bound, context) {
        await fstabRemoval(context, bound.config, withoutEndSlash(bound.name), bound.device)?.(context.host);
        return true;
      },
    }),
  ];
}
