import { posix } from 'node:path';
import { ExecutionError, operand, type StartTool, type ToolResult, when, withScratch } from '@muster/host';
import { blankable, flag, type Observer, parseSource, settingSources, settingValue, texts } from '@muster/runtime';
import { type InferFields, isTruthy, t, toValue } from '@muster/values';

const off = flag.default(false);

export const transferParameters = {
  delete: off.about('Removes what the source lacks.'),
  force: off.about('Lets a file replace a folder that is not empty.'),
  update: off.about('Skips files that are newer at the destination.'),
  passwordfile: blankable(t.text),
  exclude: blankable(texts),
  excludefrom: blankable(t.text),
  dryrun: off,
  rsh: blankable(t.text).about('The remote shell.'),
};

export const additionalOptions = blankable(texts).about("More of rsync's options.");

export type Transfer = InferFields<typeof transferParameters> & { readonly additional_opts: string[] | undefined };

/** Each argument that is not given may come from a setting such as `rsync.delete`. */
export function withSettings<T extends Transfer>(runtime: Observer, args: T): T {
  const filled = Object.entries(transferParameters).map(([name, schema]) => {
    const given = args[name as keyof Transfer];
    const setting = settingSources(runtime, {})
      .map((source) => source.get(`rsync.${name}`))
      .find((value) => value !== undefined);
    const isSet = !isTruthy(toValue(given ?? null)) && setting !== undefined;
    return [name, isSet ? schema.readAt(`rsync.${name}`, settingValue(runtime, setting)) : given];
  });
  return { ...args, ...Object.fromEntries(filled) };
}

function optionsOf(args: Transfer): string[] {
  const valued = (option: string, value: string | undefined): string[] => (value ? [`--${option}=${value}`] : []);
  return [
    ...(['delete', 'force', 'update'] as const).flatMap((name) => when(args[name], `--${name}`)),
    ...valued('rsh', args.rsh),
    ...valued('password-file', args.passwordfile),
    ...valued('exclude-from', args.excludefrom),
    ...(args.exclude ?? []).flatMap((pattern) => valued('exclude', pattern)),
    ...(args.additional_opts ?? []),
  ];
}

/** The times, modes and owner of a scratch copy mean nothing. */
const BY_CONTENTS = ['--checksum', '--no-times', '--no-perms', '--no-owner', '--no-group', '--chmod=ugo=rwX'];

export interface Ends {
  readonly source: string;
  readonly destination: string;
  readonly saltenv: string | undefined;
}

/** `last` are options that nothing in `args` can undo. */
export async function transfer(
  runtime: Observer,
  start: StartTool,
  { source, destination, saltenv }: Ends,
  args: Transfer,
  last: readonly string[],
): Promise<ToolResult> {
  const run = (from: string, first: readonly string[]): Promise<ToolResult> =>
    start(
      [
        'rsync',
        '-avz',
        ...first,
        ...optionsOf(args),
        ...last,
        operand(from, 'source'),
        operand(destination, 'destination'),
      ],
      {},
    );
  const parsed = source.startsWith('salt://') ? parseSource(runtime, source, saltenv) : undefined;
  if (parsed?.kind !== 'salt') return run(source, []);
  const { files } = runtime.services;
  const root = parsed.path.replace(/\/+$/, '');
  const below = (await files.list(parsed.saltenv, `${root}/`)).files.filter((path) => path.startsWith(`${root}/`));
  return withScratch(runtime.runas, async (write) => {
    let from = '';
    for (const path of below.length > 0 ? below : [root]) {
      const contents = await files.read(path, parsed.saltenv);
      if (!contents) throw new ExecutionError(`There is no file or folder salt://${path}`);
      const name = path === root ? posix.basename(root) : path.slice(root.length + 1);
      const copy = write(name, contents);
      from = path === root ? copy : copy.slice(0, -name.length);
    }
    return run(from, BY_CONTENTS);
  });
}
