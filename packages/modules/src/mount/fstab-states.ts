import { existsSync } from 'node:fs';
import { withoutEndSlash } from '@muster/host';
import {
  blankable,
  count,
  defineState,
  flag,
  moot,
  type NamedStep,
  type PlanContext,
  planSteps,
  type State,
} from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { deviceOf, tagOf } from './devices.ts';
import { fstabEdit, fstabEntries, fstabField, fstabRemoval, matchOn, mountOptions } from './fstab.ts';
import { mountAt, mountDevice } from './mounts.ts';

/** The device under the kind of name that `by` asks for. Nothing if it has no such name. */
async function spelled(context: PlanContext, spec: string, by: string | undefined): Promise<string | undefined> {
  const tag = by?.toUpperCase();
  if (!tag || spec.startsWith(by === 'device' ? '/' : `${tag}=`)) return spec;
  const device = await deviceOf(context, spec);
  if (by === 'device') return device.startsWith('/') ? device : undefined;
  const value = await tagOf(context, { device }, tag);
  return value && `${tag}=${value}`;
}

export function fstabStates(): State[] {
  const entry = {
    name: fstabField.about('The device.'),
    fs_file: fstabField.refined('a mount point', withoutEndSlash),
  };
  const mount_by = blankable(t.oneOf(['device', 'label', 'uuid', 'partlabel', 'partuuid'])).about(
    'The kind of name that the device has in fstab.',
  );
  const config = t.text.default('/etc/fstab');
  return [
    defineState({
      name: 'mount.fstab_present',
      summary: 'Make sure that fstab has an entry.',
      params: {
        ...entry,
        fs_vfstype: fstabField,
        fs_mntops: mountOptions,
        fs_freq: count.default(0),
        fs_passno: count.default(0),
        mount_by,
        config,
        mount: flag.default(true).about('Mounts the file system when its entry is new.'),
        match_on: matchOn,
        not_change: flag.default(false).about('Leaves an entry that exists as it is.'),
        fs_mount: moot('It is for AIX.'),
      },
      async plan(args, context) {
        const { fs_file: name, fs_vfstype: fstype, fs_mntops: opts, config } = args;
        const device = await spelled(context, args.name, args.mount_by);
        if (!device) return blocked(`The ${args.mount_by} of ${args.name} cannot be found`);
        const numbers = { dump: String(args.fs_freq), pass_num: String(args.fs_passno) };
        const wanted = { device, name, fstype, opts: opts.join(','), ...numbers };
        const edit = fstabEdit(context, config, wanted, args.match_on);
        if (!edit || (edit.old && args.not_change)) return unchanged(`${config} has an entry for ${name}`);
        const mounts = args.mount && !edit.old && fstype !== 'swap' && !mountAt(context, name);
        if (mounts && !existsSync(name) && !opts.some((option) => /^x-mount\.mkdir/i.test(option)))
          return blocked(`The mount point ${name} does not exist. With mount: False, only ${config} is changed.`);
        const mounting: NamedStep = {
          verb: 'mounted',
          changes: {},
          apply: (acting) => mountDevice(acting, { name, device, fstype, opts, mkmnt: false, user: undefined }),
        };
        // The entry comes last: one that cannot be mounted would stop the next boot, and pass the next run.
        return planSteps(name, [
          mounts ? mounting : undefined,
          {
            verb: `written to ${config}`,
            changes: { persist: edit.old ? 'change' : 'new' },
            apply: ({ host }) => edit.save(host),
          },
        ]);
      },
    }),
    defineState({
      name: 'mount.fstab_absent',
      summary: 'Make sure that fstab has no entry for a device at a mount point. It unmounts nothing.',
      params: { ...entry, mount_by, config },
      async plan({ name, fs_file, mount_by, config }, context) {
        const listed = fstabEntries(context, config).find((each) => each.name === fs_file);
        if (!listed) return unchanged(`${config} has no entry for ${fs_file}`);
        const device = await spelled(context, name, mount_by);
        if (!device) return blocked(`The ${mount_by} of ${name} cannot be found`);
        const remove = fstabRemoval(context, config, fs_file, device);
        if (!remove) {
          const warnings = [`The entry for ${fs_file} stays, since it names ${listed.device} and not ${device}.`];
          return { ...unchanged(`${config} has no entry for ${device} at ${fs_file}`), warnings };
        }
        return planSteps(fs_file, [
          { verb: `removed from ${config}`, changes: { persist: 'removed' }, apply: ({ host }) => remove(host) },
        ]);
      },
    }),
  ];
}
