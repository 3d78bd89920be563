import { complaintOf, ExecutionError, operand, runQuery, tryTool, when } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, noteFailure } from '@muster/runtime';
import { type Fields, type Plain, str, t, type Value } from '@muster/values';

/** Salt's names for a tool's options, each with its letter. One that ends in a colon takes a value. */
type Letters = Readonly<Record<string, string>>;

const SHARED: Letters = { journal: 'j', journal_opts: 'J:', label: 'L:', last_dir: 'M:', uuid: 'U:' };
const MKE2FS: Letters = {
  ...{ block_size: 'b:', check: 'c', direct: 'D', ext_opts: 'E:', fragment_size: 'f:', force: 'F' },
  ...{ blocks_per_group: 'g:', number_of_groups: 'G:', bytes_per_inode: 'i:', inode_size: 'I:', blocks_file: 'l:' },
  ...{ reserved: 'm:', test: 'n', number_of_inodes: 'N:', creator_os: 'o:', opts: 'O:', revision: 'r:', super: 'S' },
  ...{ usage_type: 'T:', cluster_size: 'C:', root_directory: 'd:', errors_behavior: 'e:', ...SHARED },
};
const TUNE2FS: Letters = {
  ...{ max: 'c:', count: 'C:', error: 'e:', extended_opts: 'E:', force: 'f', group: 'g:', interval: 'i:', opts: 'o:' },
  ...{ feature: 'O:', mmp_check: 'p:', reserved: 'r:', reserved_percentage: 'm:', quota_opts: 'Q:', time: 'T:' },
  ...{ user: 'u:', ...SHARED },
};
const PROGRESS = /^(mke2fs \d|Discarding device|Allocating group|Writing (inode|superblocks)|Creating journal|$)/;

function optionsOf(letters: Letters): Record<never, never> {
  const fields: Fields = Object.fromEntries(
    Object.entries(letters).map(([name, letter]) => [
      name,
      (letter.endsWith(':') ? t.text.optional() : flag.optional()).about(`The option -${letter[0]}.`),
    ]),
  );
  return fields;
}

async function runWith(
  context: FunctionContext,
  command: readonly string[],
  letters: Letters,
  args: { readonly device: string; readonly full_return: boolean },
): Promise<Plain> {
  const words = Object.entries(args).flatMap(([name, value]: [string, Value | undefined]) => {
    const letter = letters[name];
    if (letter === undefined || value === undefined) return [];
    return letter.endsWith(':') ? [`-${letter[0]}`, str(value)] : when(value === true, `-${letter}`);
  });
  const result = await tryTool(context, [...command, ...words, operand(args.device, 'device')]);
  const lines = `${result.stdout}\n${result.stderr}`.split('\n').filter((line) => !PROGRESS.test(line));
  if (result.retcode !== 0) {
    const reason = `${command[0]} failed with status ${result.retcode}: ${complaintOf(result)}`;
    if (!args.full_return) throw new ExecutionError(reason);
    noteFailure(context, reason);
  }
  return args.full_return ? { ...result, comment: lines } : lines;
}

function parseDump(output: string): Record<'attributes' | 'blocks', Plain> {
  const [head = '', ...groups] = output.split(/^(?=Group \d+:)/m);
  const attributes = [...head.matchAll(/^([^:\n]+):[ \t]+(.*)/gm)].map(([, key, value = '']) => [
    key,
    key === 'Filesystem features' ? value.split(' ') : value.trim(),
  ]);
  const blocks = groups.map((text) => {
    const [first = '', ...lines] = text.split('\n').map((line) => line.trim());
    const [group, range] = first.match(/[\d-]+/g) ?? [];
    const free = (what: string): string[] | undefined =>
      new RegExp(`^ +Free ${what}: (.*)`, 'm').exec(text)?.[1]?.split(', ');
    const extra = lines.filter((line) => line && !line.startsWith('Free '));
    return [`Group ${group}`, { group, range, extra, 'free blocks': free('blocks'), 'free inodes': free('inodes') }];
  });
  return { attributes: Object.fromEntries(attributes), blocks: Object.fromEntries(blocks) };
}

export function extfsFunctions(): ExecutionFunction[] {
  const full_return = flag.default(false).about("Gives the tool's exit status and output too.");
  const dumping = (name: string, summary: string, part?: 'attributes' | 'blocks'): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: '/dev/sdb1',
      params: { device: t.text, args: t.text.optional().about("Letters of dumpe2fs's options.") },
      async run({ device, args }, context) {
        const options = [...when(part === 'attributes', '-h'), ...(args ? `-${args}`.split(/\s+/) : [])];
        const dump = parseDump(await runQuery(context, ['dumpe2fs', ...options, operand(device, 'device')]));
        return part ? dump[part] : dump;
      },
    });
  return [
    defineFunction({
      name: 'extfs.mkfs',
      summary: 'Make an ext file system with mke2fs, whatever the device holds.',
      example: '/dev/sdb1 ext4 label=data',
      params: { device: t.text, fs_type: t.text, full_return },
      options: optionsOf(MKE2FS),
      // mke2fs asks nothing without a terminal. With a second -F it would format a device that is in use.
      run: (args, context) => runWith(context, ['mke2fs', '-t', args.fs_type], MKE2FS, args),
    }),
    defineFunction({
      name: 'extfs.tune',
      summary: 'Change settings of an ext file system with tune2fs.',
      example: '/dev/sdb1 label=data',
      params: { device: t.text, full_return },
      options: optionsOf(TUNE2FS),
      run: (args, context) => runWith(context, ['tune2fs'], TUNE2FS, args),
    }),
    dumping('extfs.attributes', 'Give the superblock of an ext file system.', 'attributes'),
    dumping('extfs.blocks', 'Give the block groups of an ext file system.', 'blocks'),
    dumping('extfs.dump', 'Give the superblock and the block groups of an ext file system.'),
  ];
}
