import { createReadStream, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { ExecutionError, type Host } from '@muster/host';
import {
  anyValue,
  defineFunction,
  type ExecutionFunction,
  environmentOf,
  type FunctionContext,
  localSource,
  makedirs,
  moot,
  parseSource,
  readSource,
  renderSource,
  renderText,
} from '@muster/runtime';
import { slsNames } from '@muster/trees';
import { str, t } from '@muster/values';

export function servedName(
  context: FunctionContext,
  source: string,
  saltenv: string | undefined,
): { path: string; saltenv: string } {
  const parsed = parseSource(context, source, saltenv);
  if (parsed.kind !== 'salt') throw new ExecutionError(`${source} is not a salt:// address`);
  return parsed;
}

export async function filesUnder(context: FunctionContext, source: string, environment: string | undefined) {
  const { path, saltenv } = servedName(context, source, environment);
  const folder = path.replace(/\/+$/, '');
  return { folder, saltenv, ...(await context.services.files.list(saltenv, folder === '' ? '' : `${folder}/`)) };
}

/** Where a file lands, or nothing if its folder is missing and may not be made. */
function destinationFor(host: Host, source: string, dest: string, makedirs: boolean): string | undefined {
  const intoFolder = dest.endsWith('/') || statSync(dest, { throwIfNoEntry: false })?.isDirectory();
  const path = intoFolder ? join(dest, basename(source.replace(/\?.*/, ''))) : dest;
  if (makedirs) host.createFolders(dirname(path));
  return statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory() ? path : undefined;
}

async function fetchTo(
  context: FunctionContext,
  source: string,
  dest: string,
  saltenv: string | undefined,
  makedirs: boolean,
) {
  const local = await localSource(context, source, saltenv);
  if (local === undefined) return '';
  if (dest === '') return local;
  const path = destinationFor(context.host, source, dest, makedirs);
  if (path !== undefined) await context.host.replaceFile(path, createReadStream(local));
  return path ?? false;
}

export const source_hash = moot('It only spares a download, and checks nothing.');

function listers(): ExecutionFunction[] {
  const params = { saltenv: t.text.optional(), prefix: t.text.default('').about('Only paths that start with this.') };
  const lister = (name: string, summary: string, part: 'files' | 'dirs' | 'symlinks'): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      params,
      run: async ({ saltenv, prefix }, context) =>
        (await context.services.files.list(environmentOf(context, saltenv), prefix))[part],
    });
  return [
    lister('cp.list_master', "List the file server's files.", 'files'),
    lister('cp.list_master_dirs', "List the file server's folders.", 'dirs'),
    lister('cp.list_master_symlinks', "Give the file server's links with their targets.", 'symlinks'),
    defineFunction({
      name: 'cp.list_states',
      summary: 'List the state files by name.',
      params: { saltenv: params.saltenv },
      run: async ({ saltenv }, context) =>
        slsNames((await context.services.files.list(environmentOf(context, saltenv))).files),
    }),
    defineFunction({
      name: 'cp.envs',
      summary: "List the file server's environments.",
      run: (_, { services }) => services.files.envs(),
    }),
  ];
}

function copiers(): ExecutionFunction[] {
  const saltenv = t.text.optional();
  const template = t.text.optional().about('With jinja, the two paths are templates.');
  const gzip = moot('It compresses the transfer.');
  const expand = async (context: FunctionContext, engine: string | undefined, text: string): Promise<string> =>
    engine ? renderText(context, { text, engine }) : text;
  return [
    defineFunction({
      name: 'cp.get_file',
      summary: "Copy a file from the file server. Gives its path, or '' if there is no such file.",
      example: 'salt://motd /etc/motd',
      params: { path: t.text, dest: t.text, saltenv, makedirs, template, gzip },
      async run(bound, context) {
        const [path, dest] = [
          await expand(context, bound.template, bound.path),
          await expand(context, bound.template, bound.dest),
        ];
        return fetchTo(context, path, dest, bound.saltenv, bound.makedirs);
      },
    }),
    defineFunction({
      name: 'cp.get_url',
      summary:
        'Copy a file from a URL or the file server. Without dest it goes to the cache; with None its text is returned.',
      params: { path: t.text, dest: anyValue('', 'Where to write it.'), saltenv, makedirs, source_hash },
      async run({ path, dest, ...bound }, context) {
        if (dest === null) return (await readSource(context, path, bound.saltenv))?.toString() ?? false;
        return (await fetchTo(context, path, str(dest), bound.saltenv, bound.makedirs)) || false;
      },
    }),
    defineFunction({
      name: 'cp.get_dir',
      summary: 'Copy a folder from the file server into another.',
      params: { path: t.text, dest: t.text, saltenv, template, gzip },
      async run(bound, context) {
        const listing = await filesUnder(context, await expand(context, bound.template, bound.path), bound.saltenv);
        const dest = await expand(context, bound.template, bound.dest);
        const placeOf = (path: string): string =>
          join(dest, posix.relative(`/${posix.dirname(listing.folder)}`, `/${path}`));
        for (const path of listing.files)
          await fetchTo(context, `salt://${path}?saltenv=${listing.saltenv}`, placeOf(path), undefined, true);
        for (const path of listing.emptyDirs) context.host.createFolders(placeOf(path));
        return [...listing.files, ...listing.emptyDirs].map(placeOf).sort();
      },
    }),
    defineFunction({
      name: 'cp.get_template',
      summary: 'Render a template from the file server into a file. Other keywords become its variables.',
      params: { path: t.text, dest: t.text, template: t.text.default('jinja'), saltenv, makedirs },
      keywords: true,
      async run(bound, context) {
        const text = await readSource(context, bound.path, bound.saltenv);
        const dest =
          text === undefined ? undefined : destinationFor(context.host, bound.path, bound.dest, bound.makedirs);
        if (text === undefined || dest === undefined) return '';
        const source = parseSource(context, bound.path, bound.saltenv);
        const tree = source.kind === 'salt' ? source : undefined;
        const use = { engine: bound.template, variables: bound.keywords, saltenv: tree?.saltenv ?? bound.saltenv };
        await context.host.replaceFile(dest, await renderSource({ read: async () => text, tree }, use, context));
        return dest;
      },
    }),
    defineFunction({
      name: 'cp.get_file_str',
      hasSecretReturn: true,
      summary: 'Return the text of a file. False if there is no such file.',
      params: { path: t.text, saltenv },
      run: async (bound, context) => (await readSource(context, bound.path, bound.saltenv))?.toString() ?? false,
    }),
  ];
}

export function fileServerFunctions(): ExecutionFunction[] {
  return [...listers(), ...copiers()];
}
