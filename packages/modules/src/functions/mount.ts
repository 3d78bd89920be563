import { t } from '@muster/values';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { operand, runTool } from '../host/tool.ts';
import { count, flag, textList, unused } from '../parameters.ts';
import { fstabEdit, fstabEntries, fstabRemoval } from '../settings/fstab.ts';
import { activeMounts, activeSwaps, mountAt, mountDevice, remountDevice, unmount } from '../settings/mounts.ts';

export function mountFunctions(): ExecutionFunction[] {
  const config = t.text.default('/etc/fstab');
  const opts = textList.default(['defaults']);
  const mounting = {
    example: '/srv /dev/sdb1',
    params: {
      name: t.text,
      device: t.text,
      mkmnt: flag.default(false),
      fstype: t.text.optional(),
      opts,
      user: t.text.optional(),
    },
  };
  const swapping = (program: string, summary: string): ExecutionFunction =>
    defineFunction({
      name: `mount.${program}`,
      summary,
      example: '/swapfile',
      params: { name: t.text },
      run: ({ name }, context) => runTool(context, [program, operand(name, 'device')]).then(() => true),
    });
  return [
    defineFunction({
      name: 'mount.active',
      summary: 'Give the mounted file systems.',
      params: { extended: unused },
      run: () => Object.fromEntries([...activeMounts()].map(([name, mount]) => [name, { ...mount }])),
    }),
    defineFunction({
      name: 'mount.fstab',
      summary: 'Give the entries of fstab.',
      params: { config },
      run: (bound) =>
        Object.fromEntries(
          fstabEntries(bound.config).map(({ name, device, fstype, opts, dump, pass_num }) => [
            name,
            { device, fstype, opts: opts.split(','), dump, pass: pass_num },
          ]),
        ),
    }),
    defineFunction({
      name: 'mount.swaps',
      summary: 'Give the active swap.',
      run: () => Object.fromEntries(activeSwaps()),
    }),
    defineFunction({
      name: 'mount.is_mounted',
      summary: 'Tell whether something is mounted at a path.',
      example: '/srv',
      params: { name: t.text },
      run: ({ name }) => mountAt(name) !== undefined,
    }),
    defineFunction({
      name: 'mount.mount',
      summary: 'Mount a device.',
      ...mounting,
      run: (bound, context) => mountDevice(context, bound).then(() => true),
    }),
    defineFunction({
      name: 'mount.remount',
      summary: 'Mount a device again with other options.',
      ...mounting,
      run: (bound, context) => (mountAt(bound.name) ? remountDevice : mountDevice)(context, bound).then(() => true),
    }),
    defineFunction({
      name: 'mount.umount',
      summary: 'Unmount a path.',
      example: '/srv',
      params: { name: t.text, device: unused, user: t.text.optional() },
      run: ({ name, user }, context) => unmount(context, name, user).then(() => true),
    }),
    swapping('swapon', 'Start using a device or file as swap.'),
    swapping('swapoff', 'Stop using a device or file as swap.'),
    defineFunction({
      name: 'mount.set_fstab',
      summary: 'Add or change an entry of fstab.',
      example: '/srv /dev/sdb1 ext4',
      params: {
        name: t.text,
        device: t.text,
        fstype: t.text,
        opts,
        dump: count.default(0),
        pass_num: count.default(0),
        config,
        test: flag.default(false).about('With True, says what would happen and changes nothing.'),
      },
      async run(bound) {
        const edit = fstabEdit(bound.config, {
          ...bound,
          opts: bound.opts.join(','),
          dump: String(bound.dump),
          pass_num: String(bound.pass_num),
        });
        if (!bound.test) await edit?.save();
        return edit ? { new: 'new', update: 'change' }[edit.kind] : 'present';
      },
    }),
    defineFunction({
      name: 'mount.rm_fstab',
      summary: 'Remove an entry from fstab.',
      example: '/srv /dev/sdb1',
      params: { name: t.text, device: t.text.optional(), config },
      async run(bound) {
        await fstabRemoval(bound.config, bound.name, bound.device)?.();
        return true;
      },
    }),
  ];
}
