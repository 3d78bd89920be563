import { ExecutionError, operand, runTool } from '@muster/host';
import { defineFunction, type ExecutionFunction, succeeds, textList } from '@muster/runtime';
import { t } from '@muster/values';
import { contentsOf, fileSystemOn } from './contents.ts';
import { format, formatParameters, objection } from './format.ts';
import { readSettings, settingsOf, tuning, writeSetting } from './settings.ts';

const GETTERS = 'ro sz ss pbsz iomin ioopt alignoff maxsect size size64 ra fra'.split(' ').map((name) => `get${name}`);

export function deviceFunctions(): ExecutionFunction[] {
  const device = t.text;
  const example = '/dev/sdb1';
  const running = (name: string, summary: string, ...command: string[]): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example,
      params: { device },
      run: (args, context) => succeeds(context, () => runTool(context, [...command, operand(args.device, 'device')])),
    });
  return [
    defineFunction({
      name: 'disk.fstype',
      summary: 'Give the type of the file system on a device, or empty text.',
      example,
      params: { device },
      run: (args, context) => fileSystemOn(context, args.device),
    }),
    defineFunction({
      name: 'disk.format',
      summary: 'Make a file system on a device. Without force, only on a blank one.',
      example,
      params: { device, ...formatParameters },
      run: (args, context) =>
        succeeds(context, async () => {
          const problem = objection(args.device, await contentsOf(context, args.device), args);
          if (problem) throw new ExecutionError(problem);
          await format(context, args.device, args);
        }),
    }),
    running('disk.wipe', 'Erase the signatures of file systems and partition tables from a device.', 'wipefs', '--all'),
    running('disk.resize2fs', 'Grow an ext file system to the size of its device.', 'resize2fs'),
    defineFunction({
      name: 'disk.dump',
      summary: 'Give the sizes and settings of a block device.',
      example,
      params: {
        device,
        args: textList
          .refined(`some of ${GETTERS.join(', ')}`, (names) => t.list(t.oneOf(GETTERS)).read(names))
          .defaultIfEmpty(GETTERS),
      },
      run: (bound, context) => readSettings(context, bound.device, bound.args),
    }),
    defineFunction({
      name: 'disk.tune',
      summary: 'Change settings of a block device, and give them as they then are.',
      example: '/dev/sdb read-ahead=1024',
      params: { device },
      options: tuning,
      async run(args, context) {
        const settings = settingsOf(args);
        for (const setting of settings) await writeSetting(context, args.device, setting);
        return readSettings(context, args.device, settings.length > 0 ? settings.map(({ getter }) => getter) : GETTERS);
      },
    }),
  ];
}
