import { absolutePath, anyPath, isFolder, lookThrough, readTextFile, splitWords, tryTool } from '@muster/host';
import {
  commandReport,
  defineFunction,
  type ExecutionFunction,
  encoding,
  flag,
  type MinionRuntime,
  searches,
  showChanges,
  showingFile,
} from '@muster/runtime';
import { t } from '@muster/values';
import { blockParameters, blockPlacement, withBlock } from '../edits/block.ts';
import { commentedOut, commentParameters, uncommented } from '../edits/comments.ts';
import { type Edit, editFile } from '../edits/edit.ts';
import { datedSuffix, lineParameters, withLineEdit } from '../edits/line.ts';
import { backslashLiteral, replaceParameters, withReplacement } from '../edits/replace.ts';

const path = anyPath;
const dry_run = flag.default(false).about('Returns the diff and changes nothing.');

async function carryOut({ host }: MinionRuntime, edit: Edit, isDryRun = false): Promise<string | boolean> {
  if (!isDryRun) await edit.save(host);
  return edit.shown();
}

function commenters(): ExecutionFunction[] {
  const { regex, char, backup } = commentParameters;
  const run = async (
    args: { path: string; regex: string; char: string; backup: string },
    comments: boolean,
    context: MinionRuntime,
  ) =>
    (await carryOut(
      context,
      editFile(args.path, (text) => (comments ? commentedOut : uncommented)(text, args), args),
    )) || false;
  return [
    defineFunction({
      name: 'file.comment',
      summary: 'Comment out the lines that a regular expression matches, and return the diff.',
      example: '/etc/modules pcspkr',
      params: { path, ...commentParameters },
      run: (args, context) => run(args, true, context),
    }),
    defineFunction({
      name: 'file.uncomment',
      summary: 'Uncomment the lines that a regular expression matches, and return the diff.',
      example: '/etc/modules pcspkr',
      params: { path, ...commentParameters },
      run: (args, context) => run(args, false, context),
    }),
    defineFunction({
      name: 'file.comment_line',
      summary: 'Comment out or uncomment the lines that a regular expression matches, and return the diff.',
      params: { path, regex, char, cmnt: flag.default(true).about('With False, uncomments.'), backup },
      run: (args, context) => run(args, args.cmnt, context),
    }),
  ];
}

export function editingFunctions(): ExecutionFunction[] {
  return [
    ...commenters().map(showingFile),
    showingFile(
      defineFunction({
        name: 'file.replace',
        summary: 'Replace what a regular expression matches in a file, and return the diff.',
        example: "/etc/ssh/sshd_config pattern='^Port .*' repl='Port 2222'",
        params: {
          path,
          ...replaceParameters,
          dry_run,
          search_only: flag.default(false).about('Only says whether the pattern matches.'),
          show_changes: showChanges,
          ignore_if_missing: flag.default(false),
          preserve_inode: flag
            .defaultIfEmpty(true)
            .about('With False, a new file takes its place, and its hard links keep the old text.'),
          backslash_literal: backslashLiteral,
          encoding,
        },
        run(args, context) {
          if (args.ignore_if_missing && !lookThrough(args.path)) return false;
          if (args.search_only) return searches(args.pattern, readTextFile(args.path, args).text, args.flags);
          return carryOut(
            context,
            editFile(args.path, (text) => withReplacement(text, args), args),
            args.dry_run,
          );
        },
      }),
    ),
    showingFile(
      defineFunction({
        name: 'file.line',
        summary: 'Add, replace or delete one line of a file, and return the diff.',
        example: "/etc/hosts '10.0.0.5 db' mode=ensure after=localhost",
        params: { path, ...lineParameters },
        async run(args, context) {
          if (args.quiet && !lookThrough(args.path)) return false;
          const options = { ...args, backup: args.backup ? datedSuffix() : undefined };
          return (
            (await carryOut(
              context,
              editFile(args.path, (text) => withLineEdit(text, args), options),
            )) || false
          );
        },
      }),
    ),
    showingFile(
      defineFunction({
        name: 'file.blockreplace',
        summary: 'Replace what a file holds between two marker lines, and return the diff.',
        params: {
          path,
          ...blockParameters,
          dry_run,
          show_changes: showChanges,
          ...blockPlacement,
          append_newline: flag.default(false).about('Adds a newline to the content.'),
        },
        run: (args, context) =>
          carryOut(
            context,
            editFile(args.path, (text) => withBlock(text, args), args),
            args.dry_run,
          ),
      }),
    ),
    defineFunction({
      name: 'file.patch',
      summary: 'Run the patch program on a file or directory.',
      example: '/opt/app/main.c /tmp/fix.patch',
      params: {
        originalfile: absolutePath,
        patchfile: absolutePath,
        options: t.text.default(''),
        dry_run: flag.default(false),
      },
      async run({ originalfile, patchfile, options, dry_run }, context) {
        const given = [...splitWords(options), ...(dry_run ? ['--dry-run'] : [])];
        const direction = given.some((option) => /^(-R|--reverse)$/.test(option)) ? [] : ['--forward'];
        const place = isFolder(originalfile) ? ['-d', originalfile] : [originalfile];
        const argv = ['patch', '--batch', '--reject-file=-', ...direction, ...given, '-i', patchfile, ...place];
        return commandReport(context, await tryTool(context, argv));
      },
    }),
  ];
}
