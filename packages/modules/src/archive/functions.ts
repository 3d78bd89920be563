import { basename, isAbsolute, resolve } from 'node:path';
import {
  absolutePath,
  bareLinesOf,
  complaintOf,
  ExecutionError,
  existingOwner,
  expandGlob,
  findUser,
  isFolder,
  normalPath,
  operand,
  runTool,
  splitWords,
  type ToolResult,
  temporaryBeside,
  tryTool,
} from '@muster/host';
import {
  blankable,
  count,
  defineFunction,
  type ExecutionFunction,
  environmentOf,
  type FunctionContext,
  flag,
  moot,
  noteFailure,
  openSource,
  optionalText,
  renderText,
  textList,
  trimOutput,
} from '@muster/runtime';
import { compareText, t } from '@muster/values';
import { archiveFormat, formatOf, type Member, stripped, topLevelOf } from './archive.ts';
import { extract } from './extract.ts';
import { tarArchive, tarOptions } from './tar.ts';
import { isEncryptedZip, unzipOptions, zipArchive } from './zip.ts';

const template = optionalText.about('The engine that renders the paths first.');
const runas = optionalText.about('The user to run as.');
const cwd = blankable(absolutePath).about('The directory that relative paths start from.');
const sources = textList.about('Paths or globs, as a list or separated by commas.');

interface Running {
  readonly template: string | undefined;
  readonly runas: string | undefined;
  readonly cwd?: string | undefined;
}

function rendered(text: string, { template: engine }: Running, context: FunctionContext): Promise<string> | string {
  return engine ? renderText(context, { text, engine }) : text;
}

async function folderOf({ cwd, runas }: Running): Promise<string> {
  return cwd ?? (await findUser(runas ?? process.geteuid?.() ?? 0))?.home ?? '/';
}

/** As in a shell, a glob that matches nothing stays as it is. */
async function runOn(
  argv: readonly string[],
  globs: readonly string[],
  how: Running,
  context: FunctionContext,
): Promise<ToolResult> {
  const folder = await folderOf(how);
  const render = (words: readonly string[]) => Promise.all(words.map((word) => rendered(word, how, context)));
  const paths = (await render(globs)).flatMap((glob) => {
    const prefix = isAbsolute(glob) ? '' : `${folder}/`;
    const found = expandGlob(prefix + glob).map((path) => path.slice(prefix.length));
    return (found.length > 0 ? found : [glob]).map((path) => (path.startsWith('-') ? `./${path}` : path));
  });
  return tryTool(context, [...(await render(argv)), ...paths], {
    user: how.runas,
    cwd: isFolder(folder) ? folder : '/',
  });
}

/** The lines that the tool printed. As in Salt they are returned when it fails too, and the job fails. */
async function outputOf(...call: Parameters<typeof runOn>): Promise<string[]> {
  const [[program], , , context] = call;
  const result = await runOn(...call);
  if (result.retcode !== 0)
    noteFailure(context, `${program} failed with status ${result.retcode}: ${complaintOf(result)}`);
  return bareLinesOf(result.stdout + result.stderr);
}

interface Origin {
  readonly name: string;
  readonly saltenv: string | undefined;
  readonly source_hash: string | undefined;
  readonly use_etag: boolean;
  readonly clean: boolean;
}

async function withFetched<T>(args: Origin, context: FunctionContext, use: (path: string) => Promise<T>): Promise<T> {
  const options = {
    ...args,
    saltenv: environmentOf(context, args.saltenv),
    skip_verify: !args.source_hash,
    verifiesTree: true,
  };
  const file = await openSource(context, [{ source: args.name }], options);
  try {
    return await use(await file.body());
  } finally {
    if (args.clean) file.discard();
  }
}

/** zip would add to an archive that exists, and would give its own ending to a name without one. */
async function writeZip(
  args: Running & { readonly zip_file: string; readonly sources: readonly string[] },
  context: FunctionContext,
): Promise<string[]> {
  const path = resolve(await folderOf(args), await rendered(args.zip_file, args, context));
  const folder = temporaryBeside(path);
  const temporary = `${folder}/new.zip`;
  await runTool(context, ['mkdir', '-m', '700', folder], { user: args.runas });
  try {
    const result = await runOn(
      ['zip', '-r', temporary, '-x', `*${basename(folder)}*`, '--'],
      args.sources,
      args,
      context,
    );
    if (result.retcode !== 0)
      throw new ExecutionError(`zip failed with status ${result.retcode}: ${complaintOf(result)}`);
    // A copy leaves an existing archive its owner and mode.
    await runTool(context, ['cp', temporary, path], { user: args.runas });
    return bareLinesOf(result.stdout).flatMap((line) => /^ *adding: (.*) \(.*\)$/.exec(line)?.[1] ?? []);
  } finally {
    context.host.removeTree(folder);
  }
}

function readers(): ExecutionFunction[] {
  const name = t.text.about('A salt://, http(s):// or local archive.');
  const origin = { saltenv: optionalText, source_hash: optionalText, use_etag: flag.default(false) };
  const clean = flag.default(false).about('Removes a fetched archive from the cache afterwards.');
  return [
    defineFunction({
      name: 'archive.list',
      summary: 'Return the members of a tar or zip archive.',
      example: 'salt://app.tar.gz',
      params: {
        name,
        archive_format: blankable(archiveFormat),
        options: moot('tar finds the decompressor by itself.'),
        strip_components: count.default(0),
        clean,
        verbose: flag.default(false).about('Sorts them into directories, files and links, and those at the top.'),
        ...origin,
      },
      async run(args, context) {
        const format = args.archive_format ?? formatOf(args.name);
        if (!format) throw new ExecutionError('the name does not tell the format. Set archive_format to tar or zip');
        const listed = await withFetched(args, context, (path) =>
          (format === 'tar' ? tarArchive(context, path, tarOptions('')) : zipArchive(path)).members(),
        );
        const members = args.strip_components > 0 ? stripped(listed, args.strip_components) : listed;
        const names = (some: readonly Member[], kind?: Member['kind']): string[] =>
          some
            .filter((member) => !kind || member.kind === kind)
            .map((member) => member.name)
            .sort(compareText);
        if (!args.verbose) return names(members);
        const tops = topLevelOf(members);
        return {
          dirs: names(members, 'directory'),
          files: names(members, 'file'),
          links: names(members, 'link'),
          top_level_dirs: names(tops, 'directory'),
          top_level_files: names(tops, 'file'),
          top_level_links: names(tops, 'link'),
        };
      },
    }),
    defineFunction({
      name: 'archive.is_encrypted',
      summary: 'Say whether a zip archive needs a password.',
      params: { name, clean, ...origin },
      run: (args, context) => withFetched(args, context, isEncryptedZip),
    }),
  ];
}

function unzipper(name: string): ExecutionFunction {
  return defineFunction({
    name,
    summary: 'Unpack a zip archive, and return the names of its members.',
    example: '/tmp/app.zip /srv/app',
    params: {
      zip_file: t.text,
      dest: t.text,
      excludes: textList.default([]).about('Names or globs to leave out.'),
      options: optionalText,
      template,
      runas: optionalText.about('The user who owns what is unpacked.'),
      trim_output: trimOutput,
      password: optionalText.secret(),
      extract_perms: flag.default(true).about('Files keep their modes.'),
    },
    async run(args, context) {
      const archive = zipArchive(await rendered(args.zip_file, args, context), {
        ...unzipOptions(args.options ?? '', args.excludes),
        password: args.password,
        keepsModes: args.extract_perms,
      });
      const owner = await existingOwner(context, {
        user: args.runas,
        group: args.runas && (await findUser(args.runas))?.gid,
      });
      await extract(
        context,
        archive,
        normalPath(absolutePath.readAt('dest', await rendered(args.dest, args, context))),
        {
          owner,
        },
      );
      return (await archive.members()).map((member) => member.name).slice(0, args.trim_output);
    },
  });
}

export function archiveFunctions(): ExecutionFunction[] {
  const compressor = { template, runas, options: t.text.default('') };
  return [
    ...readers(),
    ...['archive.unzip', 'archive.cmd_unzip'].map(unzipper),
    ...['archive.zip', 'archive.cmd_zip'].map((name) =>
      defineFunction({
        name,
        summary: 'Put files and directories into a zip archive, with the zip program.',
        example: '/tmp/site.zip index.html,css cwd=/srv/www',
        params: { zip_file: t.text, sources, template, cwd, runas, zip64: moot('It is used whenever it is needed.') },
        run: (args, context) =>
          name === 'archive.zip'
            ? writeZip(args, context)
            : outputOf(['zip', '-r', operand(args.zip_file, 'path')], args.sources, args, context),
      }),
    ),
    defineFunction({
      name: 'archive.tar',
      summary: 'Run tar, and return the lines that it printed.',
      example: 'czf /tmp/site.tar.gz www cwd=/srv',
      params: {
        options: t.text.about("tar's options, which must end in f."),
        tarfile: t.text,
        sources: sources.default([]),
        dest: optionalText.about('The directory to unpack into.'),
        cwd,
        template,
        runas,
      },
      run: (args, context) =>
        outputOf(
          ['tar', ...splitWords(args.options), args.tarfile, ...(args.dest ? ['-C', args.dest] : [])],
          args.sources,
          args,
          context,
        ),
    }),
    defineFunction({
      name: 'archive.gzip',
      summary: 'Compress a file with gzip.',
      params: { sourcefile: t.text, ...compressor },
      run: (args, context) => outputOf(['gzip', ...splitWords(args.options), '--', args.sourcefile], [], args, context),
    }),
    defineFunction({
      name: 'archive.gunzip',
      summary: 'Decompress a file with gunzip.',
      params: { gzipfile: t.text, ...compressor },
      run: (args, context) => outputOf(['gunzip', ...splitWords(args.options), '--', args.gzipfile], [], args, context),
    }),
  ];
}
