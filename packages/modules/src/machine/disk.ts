import { complaintOf, ExecutionError, operand, tryQuery } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext } from '@muster/runtime';
import { t } from '@muster/values';

/** Each mount point with the five columns before it. */
async function df(context: FunctionContext, options: string): Promise<[string, string[]][]> {
  // It fails for one mount point that it may not look at, and still lists the others.
  const result = await tryQuery(context, ['df', `-P${options}`]);
  const rows = [...result.stdout.matchAll(/^(.+?)\s+([\d-]+)\s+([\d-]+)\s+([\d-]+)\s+(\d+%|-)\s+(.+)$/gm)];
  if (rows.length === 0) throw new ExecutionError(`df failed: ${complaintOf(result)}`);
  return rows.map((row) => [row[6] ?? '', row.slice(1, 6)]);
}

export function diskFunctions(): ExecutionFunction[] {
  const args = t.text
    .refined("some of df's flags a, h, H, i, k and l", (flags) =>
      /^-?[ahHiklP]*$/.test(flags) ? flags.replace('-', '') : undefined,
    )
    .default('');
  return [
    defineFunction({
      name: 'disk.usage',
      summary: 'Give the space on each file system.',
      params: { args },
      run: async (bound, context) =>
        Object.fromEntries(
          (await df(context, `k${bound.args}`)).map(([name, [filesystem, blocks, used, available, capacity]]) => [
            name,
            { filesystem, '1K-blocks': blocks, used, available, capacity },
          ]),
        ),
    }),
    defineFunction({
      name: 'disk.inodeusage',
      summary: 'Give the inodes on each file system.',
      params: { args },
      run: async (bound, context) =>
        Object.fromEntries(
          (await df(context, `i${bound.args}`)).map(([name, [filesystem, inodes, used, free, use]]) => [
            name,
            { inodes, used, free, use, filesystem },
          ]),
        ),
    }),
    defineFunction({
      name: 'disk.percent',
      summary: 'Give how full each file system is, or one.',
      example: '/var',
      params: { args: t.text.optional() },
      async run({ args: mountPoint }, context) {
        const all = new Map((await df(context, 'k')).map(([name, columns]) => [name, columns[4] ?? '']));
        const one = mountPoint === undefined ? all : all.get(mountPoint);
        if (one === undefined) throw new ExecutionError(`${mountPoint} is not a mount point`);
        return one;
      },
    }),
    defineFunction({
      name: 'disk.blkid',
      summary: 'Give the identifiers of block devices.',
      params: { device: t.text.optional(), token: t.text.optional() },
      async run({ device, token }, context) {
        const { stdout } = await tryQuery(context, [
          'blkid',
          ...(token ? ['-t', token] : []),
          ...(device ? [operand(device, 'device')] : []),
        ]);
        const tags = (text: string): Map<string, string> =>
          new Map([...text.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key = '', value = '']) => [key, value]));
        return new Map([...stdout.matchAll(/^(\S+): (.*)$/gm)].map(([, name = '', text = '']) => [name, tags(text)]));
      },
    }),
  ];
}
