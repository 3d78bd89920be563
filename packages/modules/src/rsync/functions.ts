import { ExecutionError, readTextFile, runQuery, tryTool, when } from '@muster/host';
import { commandReport, defineFunction, type ExecutionFunction, fromFile, settingOf } from '@muster/runtime';
import { ArgumentError, t } from '@muster/values';
import { additionalOptions, transfer, transferParameters, withSettings } from './transfer.ts';

export function rsyncFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'rsync.rsync',
      summary: 'Run rsync -avz, and give its status and output.',
      example: '/srv/site/ /var/www delete=True',
      params: {
        src: t.text,
        dst: t.text,
        ...transferParameters,
        additional_opts: additionalOptions,
        saltenv: t.text.optional(),
      },
      async run(given, context) {
        const args = withSettings(context, given);
        const [source, destination] = [
          args.src || settingOf(context, 'rsync.src'),
          args.dst || settingOf(context, 'rsync.dst'),
        ];
        if (!source || !destination) throw new ArgumentError('src and dst cannot be empty');
        const ends = { source, destination, saltenv: args.saltenv };
        const result = await transfer(
          context,
          (argv, options) => tryTool(context, argv, options),
          ends,
          args,
          when(args.dryrun, '--dry-run'),
        );
        return commandReport(context, result);
      },
    }),
    defineFunction({
      name: 'rsync.version',
      summary: "Give rsync's version.",
      readOnly: true,
      async run(_, context) {
        const [, version] = /version (\S+)/.exec(await runQuery(context, ['rsync', '--version'])) ?? [];
        if (!version) throw new ExecutionError('rsync did not name its version');
        return version;
      },
    }),
    defineFunction({
      name: 'rsync.config',
      summary: "Give the text of the rsync daemon's configuration.",
      readOnly: true,
      params: { conf_path: t.text.default('/etc/rsyncd.conf') },
      run: ({ conf_path }, context) => fromFile(context, conf_path, readTextFile(conf_path).text),
    }),
  ];
}
