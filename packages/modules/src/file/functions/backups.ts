import { basename, dirname } from 'node:path';
import {
  absolutePath,
  backupFolder,
  contentsOf,
  type Entry,
  ExecutionError,
  entriesOf,
  isFile,
  isFolder,
} from '@muster/host';
import { count, defineFunction, type ExecutionFunction, type FunctionContext } from '@muster/runtime';
import { dict, t } from '@muster/values';

type Backup = Entry & { readonly shownTime: string; readonly time: number };

/** The newest first. A backup's id is its place in this list. */
function backupsOf(path: string, context: FunctionContext): Backup[] {
  const folder = backupFolder(context, path);
  const backups = (isFolder(folder) ? entriesOf(folder) : []).flatMap((entry) => {
    const stamp = /^(.*)_(\w{3})_(\w{3})_(\d\d)_([\d:]{8})_(\d{6})_(\d{4})$/s.exec(basename(entry.path)) ?? [];
    const [, name, weekday, month, day, clock, micro, year] = stamp;
    const second = `${weekday} ${month} ${day} ${year} ${clock}`;
    const time = Date.parse(second) + Number(micro) / 1000;
    return name === basename(path) ? [{ ...entry, shownTime: `${second}.${micro}`, time }] : [];
  });
  return backups.sort((one, other) => other.time - one.time);
}

function chosen({ path, backup_id }: { path: string; backup_id: number }, context: FunctionContext): Backup {
  const backup = backupsOf(path, context)[backup_id];
  if (!backup) throw new ExecutionError(`${path} has no backup ${backup_id}`);
  return backup;
}

export function backupFunctions(): ExecutionFunction[] {
  const params = { path: absolutePath, backup_id: count.about('As file.list_backups shows it. The newest is 0.') };
  return [
    defineFunction({
      name: 'file.list_backups',
      summary: 'List the copies of a file that backup: minion has kept.',
      params: { path: absolutePath, limit: t.int.optional() },
      run: ({ path, limit }, context) =>
        new Map(
          backupsOf(path, context)
            .slice(0, limit)
            .map((each, id) => [
              id,
              dict({ 'Backup Time': each.shownTime, Location: each.path, Size: each.stats.size }),
            ]),
        ),
    }),
    defineFunction({
      name: 'file.restore_backup',
      summary: 'Put a backup in place of a file, which is itself backed up first.',
      params,
      async run(args, context) {
        const { path: backup, stats } = chosen(args, context);
        const exists = isFile(args.path);
        if (exists) await context.host.backUpInCache(context, args.path);
        context.host.makeFolders(dirname(args.path));
        await context.host.replaceFile(
          args.path,
          contentsOf(backup),
          exists ? {} : { uid: stats.uid, gid: stats.gid, mode: stats.mode & 0o777 },
        );
        return { result: true, comment: `${args.path} was restored from ${backup}` };
      },
    }),
    ...['file.delete_backup', 'file.remove_backup'].map((name) =>
      defineFunction({
        name,
        summary: 'Remove one backup of a file.',
        params,
        run(args, context) {
          const { path } = chosen(args, context);
          return { result: context.host.removePath(path), comment: `${path} was removed` };
        },
      }),
    ),
  ];
}
