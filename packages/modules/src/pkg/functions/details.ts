import { NotSupportedError } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, textList, unsupported } from '@muster/runtime';
import { type Dict, dict, type Plain, t } from '@muster/values';
import { packageManager } from '../choose.ts';
import { aptRecords, type Details, dpkgDetails, rpmDetails } from '../details.ts';
import { refreshOrFail } from '../operations.ts';
import { outdatedServices } from '../restarts.ts';

function byName(packages: readonly Details[], withAllVersions: boolean): Plain {
  const found: Record<string, Details[]> = {};
  for (const { name = '', ...details } of packages) found[name] = [...(found[name] ?? []), details];
  if (withAllVersions) return found;
  return Object.fromEntries(Object.entries(found).map(([name, [newest]]) => [name, { ...newest, edition: undefined }]));
}

export function detailReaders(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'pkg.info_installed',
      summary: 'Describe the named installed packages, or all.',
      example: 'bash',
      rest: t.text,
      options: {
        failhard: flag.default(true).about('apt only: with False, an unknown package is left out, as with rpm.'),
        attr: textList.optional().about('rpm only: the fields to give.'),
        all_versions: flag.default(false).about('rpm only: gives a list of the installed versions for each package.'),
        errors: t.oneOf(['ignore', 'report']).optional().about('Has no effect: any text can be returned.'),
        root: unsupported(),
      },
      async run({ rest, failhard, attr, all_versions }, context) {
        if (packageManager(context).kind !== 'apt') return byName(await rpmDetails(context, rest, attr), all_versions);
        if (attr || all_versions) throw new NotSupportedError('attr and all_versions with apt');
        return Object.fromEntries(
          (await dpkgDetails(context, rest, failhard)).map((details) => [String(details.name), details]),
        );
      },
    }),
    defineFunction({
      name: 'pkg.show',
      summary: 'Describe each version that apt knows of some packages.',
      example: 'nginx filter=description,depends',
      rest: t.text,
      options: {
        refresh: flag.default(false).about('Refreshes the index first.'),
        filter: textList.optional().about('The fields to give.'),
      },
      async run({ rest, refresh, filter }, context) {
        const manager = packageManager(context);
        if (manager.kind !== 'apt') throw new NotSupportedError('pkg.show without apt');
        if (refresh) await refreshOrFail(context, manager);
        const wanted = filter?.map((field) => field.toLowerCase());
        const isShown = (field: string): boolean =>
          !['Package', 'Version'].includes(field) && (!wanted?.length || wanted.includes(field.toLowerCase()));
        const packages = new Map<string, Dict>();
        for (const record of rest.length > 0 ? await aptRecords(context, rest) : []) {
          const [name, version] = [record.get('Package'), record.get('Version')];
          if (name === undefined || version === undefined) continue;
          const fields = new Map([...record].filter(([field]) => isShown(field)));
          packages.set(name, (packages.get(name) ?? dict()).set(version, fields));
        }
        return packages;
      },
    }),
    defineFunction({
      name: 'pkg.services_need_restart',
      summary: 'List the services that run code which an upgrade has replaced. With apt, it needs debian-goodies.',
      options: { root: unsupported() },
      run: (_, context) => outdatedServices(context, packageManager(context).kind === 'apt' ? 'apt' : 'rpm'),
    }),
  ];
}
