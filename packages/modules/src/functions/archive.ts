import { isAbsolute } from 'node:path';
import { compareText, globMatcher, t } from '@muster/values';
import { formatOf, type Member, stripped, topLevelOf } from '../archives/archive.ts';
import { extract } from '../archives/extract.ts';
import { tarArchive, tarOptions } from '../archives/tar.ts';
import { isEncryptedZip, unzipOptions, zipArchive } from '../archives/zip.ts';
import type { FunctionContext } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { existingOwner } from '../files/access.ts';
import { openSource } from '../files/contents.ts';
import { expandGlob } from '../files/glob.ts';
import { blankable, optionalText, trimOutput } from '../files/parameters.ts';
import { absolutePath, isFolder, normalPath } from '../files/paths.ts';
import { bareLinesOf } from '../files/text.ts';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { findUser } from '../host/accounts.ts';
import { splitWords } from '../host/shell-words.ts';
import { complaintOf, operand, tryTool } from '../host/tool.ts';
import { count, flag, textList, unused } from '../parameters.ts';
import { environmentOf, renderText } from '../rendering.ts';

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

/** The lines that the tool printed. As in a shell, a glob that matches nothing stays as it is. */
async function outputOf(
  argv: readonly string[],
  globs: readonly string[],
  how: Running,
  context: FunctionContext,
): Promise<string[]> {
  const folder = how.cwd ?? (await findUser(how.runas ?? process.geteuid?.() ?? 0))?.home ?? '/';
  const render = (words: readonly string[]) => Promise.all(words.map((word) => rendered(word, how, context)));
  const paths = (await render(globs)).flatMap((glob) => {
    const prefix = isAbsolute(glob) ? '' : `${folder}/`;
    const found = expandGlob(prefix + glob).map((path) => path.slice(prefix.length));
    return (found.length > 0 ? found : [glob]).map((path) => (path.startsWith('-') ? `./${path}` : path));
  });
  const result = await tryTool(context, [...(await render(argv)), ...paths], {
    user: how.runas,
    cwd: isFolder(folder) ? folder : '/',
  });
  if (result.retcode !== 0)
    throw new ExecutionError(`${argv[0]} failed with status ${result.retcode}: ${complaintOf(result)}`);
  return bareLinesOf(result.stdout + result.stderr);
}

async function fetched(
  args: { name: string; saltenv: string | undefined; source_hash: string | undefined },
  context: FunctionContext,
) {
  const options = {
    ...args,
    saltenv: environmentOf(context, args.saltenv),
    skip_verify: !args.source_hash,
    verifiesTree: true,
  };
  return (await openSource(context, [{ source: args.name }], options)).body();
}

function readers(): ExecutionFunction[] {
  const name = t.text.about('A salt://, http(s):// or local archive.');
  const origin = { saltenv: optionalText, source_hash: optionalText, use_etag: unused };
  return [
    defineFunction({
      name: 'archive.list',
      summary: 'Return the members of a tar or zip archive.',
      example: 'salt://app.tar.gz',
      params: {
        name,
        archive_format: blankable(t.oneOf(['tar', 'zip'])),
        options: unused,
        strip_components: count.default(0),
        clean: unused,
        verbose: flag.default(false).about('Sorts them into directories, files and links, and those at the top.'),
        ...origin,
      },
      async run(args, context) {
        const format = args.archive_format ?? formatOf(args.name);
        if (!format) throw new ExecutionError('the name does not tell the format. Set archive_format to tar or zip');
        const path = await fetched(args, context);
        const listed = await (format === 'tar'
          ? tarArchive(context, path, tarOptions(''))
          : zipArchive(path)
        ).members();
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
      params: { name, clean: unused, ...origin },
      run: async (args, context) => isEncryptedZip(await fetched(args, context)),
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
      const tests = [...args.excludes.map(globMatcher), unzipOptions(args.options ?? '').excludes];
      const excludes = (member: string): boolean => tests.some((test) => test(member));
      const archive = zipArchive(await rendered(args.zip_file, args, context), {
        excludes,
        password: args.password,
        keepsModes: args.extract_perms,
      });
      const owner = await existingOwner(context, {
        user: args.runas,
        group: args.runas && (await findUser(args.runas))?.gid,
      });
      await extract(archive, normalPath(absolutePath.readAt('dest', await rendered(args.dest, args, context))), {
        owner,
      });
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
        params: { zip_file: t.text, sources, template, cwd, runas, zip64: unused },
        async run(args, context) {
          const lines = await outputOf(['zip', '-r', operand(args.zip_file, 'path')], args.sources, args, context);
          return name === 'archive.cmd_zip'
            ? lines
            : lines.flatMap((line) => /^ *\w+ing: (.*) \(.*\)$/.exec(line)?.[1] ?? []);
        },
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
