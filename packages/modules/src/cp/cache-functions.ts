import { createReadStream, existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { minionPaths } from '@muster/config';
import { filesBelow, hashFile } from '@muster/host';
import {
  cachePathOf,
  defineFunction,
  type ExecutionFunction,
  environmentOf,
  type FunctionContext,
  flag,
  localSource,
  moot,
  parseSource,
  textList,
  unsupported,
  verifySsl,
} from '@muster/runtime';
import { globMatcher, pythonRegex, t } from '@muster/values';
import { filesUnder, servedName, source_hash } from './server-functions.ts';

/** A glob, or after `E@` a regular expression. */
function pathMatcher(pattern: string): (path: string) => boolean {
  if (!pattern.startsWith('E@')) return globMatcher(pattern);
  const regex = pythonRegex(pattern.slice(2));
  return (path) => regex.test(path);
}

/** The functions of `cp` that fill the minion's cache and look into it. */
export function cacheFunctions(): ExecutionFunction[] {
  const saltenv = t.text.optional();
  const cacheAll = async (
    { services }: FunctionContext,
    paths: readonly string[],
    environment: string,
  ): Promise<string[]> => {
    const cached: string[] = [];
    for (const path of paths) cached.push((await services.files.cache(path, environment)) ?? '');
    return cached;
  };
  return [
    defineFunction({
      name: 'cp.cache_file',
      summary: "Bring a file into the minion's cache, and give its path there. False if there is no such file.",
      params: {
        path: t.text,
        saltenv,
        source_hash,
        verify_ssl: verifySsl,
        use_etag: moot('It only spares a download.'),
      },
      run: async (bound, context) =>
        (await localSource(context, bound.path, bound.saltenv, { verifySsl: bound.verify_ssl })) ?? false,
    }),
    defineFunction({
      name: 'cp.cache_files',
      summary: "Bring several files into the minion's cache.",
      params: { paths: textList, saltenv },
      run: (bound, context) =>
        Promise.all(bound.paths.map(async (path) => (await localSource(context, path, bound.saltenv)) ?? false)),
    }),
    defineFunction({
      name: 'cp.cache_dir',
      summary: "Bring the files of a folder into the minion's cache.",
      params: {
        path: t.text,
        saltenv,
        include_empty: unsupported(false),
        include_pat: t.text.optional(),
        exclude_pat: t.text.optional(),
      },
      async run({ path, include_pat = '*', exclude_pat, ...bound }, context) {
        const listing = await filesUnder(context, path, bound.saltenv);
        const isExcluded = exclude_pat === undefined ? () => false : pathMatcher(exclude_pat);
        return cacheAll(
          context,
          listing.files.filter(pathMatcher(include_pat)).filter((file) => !isExcluded(file)),
          listing.saltenv,
        );
      },
    }),
    defineFunction({
      name: 'cp.cache_master',
      summary: "Bring every file of an environment into the minion's cache.",
      params: { saltenv },
      async run(bound, context) {
        const listing = await filesUnder(context, 'salt://', bound.saltenv);
        return cacheAll(context, listing.files, listing.saltenv);
      },
    }),
    defineFunction({
      name: 'cp.is_cached',
      summary: "Give the path of a file in the minion's cache, or ''.",
      params: { path: t.text, saltenv },
      run(bound, context) {
        const path = cachePathOf(context, bound.path, bound.saltenv);
        return path !== undefined && statSync(path, { throwIfNoEntry: false }) ? path : '';
      },
    }),
    defineFunction({
      name: 'cp.cache_local_file',
      summary: "Copy a file of the minion into its cache, and give its path there. '' if there is no such file.",
      params: { path: t.text },
      async run({ path }, context) {
        if ((await localSource(context, resolve(path))) === undefined) return '';
        const { cacheDir } = minionPaths(context.config);
        const copy = join(cacheDir, 'localfiles', resolve(path));
        context.host.makePrivateFolder(cacheDir);
        context.host.createFolders(dirname(copy));
        await context.host.replaceFile(copy, createReadStream(path), { mode: 0o600 });
        return copy;
      },
    }),
    defineFunction({
      name: 'cp.list_minion',
      summary: "List the files in the minion's cache that came from the file server or cp.cache_local_file.",
      params: { saltenv },
      run(bound, context) {
        const served = context.services.files.cachePath('.', environmentOf(context, bound.saltenv)) ?? '';
        return [served, join(minionPaths(context.config).cacheDir, 'localfiles')]
          .filter((folder) => existsSync(folder))
          .flatMap(filesBelow)
          .sort();
      },
    }),
    defineFunction({
      name: 'cp.hash_file',
      summary: "Give a file's hash, or '' if there is no such file.",
      params: { path: t.text, saltenv },
      async run(bound, context) {
        const { hash_type } = context.config;
        const source = parseSource(context, bound.path, bound.saltenv);
        if (source.kind === 'salt' && hash_type === 'sha256') {
          const facts = await context.services.files.stat(source.path, source.saltenv);
          return facts ? { hsum: facts.hash, hash_type } : '';
        }
        const local = await localSource(context, bound.path, bound.saltenv);
        return local === undefined ? '' : { hsum: await hashFile(local, hash_type), hash_type };
      },
    }),
    defineFunction({
      name: 'cp.stat_file',
      summary: "Give a served file's permission bits, or None.",
      params: { path: t.text, saltenv, octal: flag.default(true) },
      async run(bound, context) {
        const name = servedName(context, bound.path, bound.saltenv);
        const mode = (await context.services.files.stat(name.path, name.saltenv))?.mode ?? null;
        return mode !== null && bound.octal ? `0o${mode.toString(8)}` : mode;
      },
    }),
  ];
}
