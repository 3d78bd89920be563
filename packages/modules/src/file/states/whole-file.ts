import { readFileSync } from 'node:fs';
import { absolutePath, bareLinesOf, decodeText, fileMode } from '@muster/host';
import {
  blankable,
  bytesOf,
  type Contents,
  coding,
  flag,
  makedirs,
  optionalText,
  showChanges,
  texts,
} from '@muster/runtime';
import type { InferFields } from '@muster/values';
import { env, ownership } from './parameters.ts';
import type { WantedFile } from './regular-file.ts';

/** How `file.managed`, `file.serialize` and `file.recurse` treat each file that they write. */
export const writing = {
  create: flag.default(true).about('With False, a file that does not exist is left that way.'),
  backup: optionalText.about("With minion, the old file is kept in the minion's cache."),
  show_changes: showChanges,
  new_file_diff: flag.default(false).about('Shows a diff for a new file too.'),
  ...coding,
  follow_symlinks: flag.default(true).about('With False, a link at the path is replaced by the file.'),
  ignore_ordering: flag.default(false).about('The order of lines alone is no reason to replace the file.'),
  ignore_whitespace: flag.default(false).about('White space alone is no reason to replace the file.'),
  ignore_comment_characters: texts.default([]).about('Comments that start so are no reason to replace the file.'),
  env,
};

type Writing = InferFields<typeof writing>;

/** For the states that write one file. */
export const wholeFile = {
  name: absolutePath,
  ...ownership,
  makedirs,
  dir_mode: blankable(fileMode).about(
    "The mode of directories that makedirs creates. By default it follows the file's.",
  ),
  ...writing,
  check_cmd: blankable(texts).about('A command that must accept a copy of the new file, whose path is appended to it.'),
  tmp_dir: blankable(absolutePath).about("Where check_cmd's copy is made."),
  tmp_ext: optionalText.about("The end of the name of check_cmd's copy."),
};

/** Takes a file for the same if it differs only in ways that the state ignores. */
function tolerant(contents: Contents, args: Writing): Contents {
  const { ignore_ordering, ignore_whitespace } = args;
  const commentMarks = args.ignore_comment_characters.filter(Boolean);
  if (!ignore_ordering && !ignore_whitespace && commentMarks.length === 0) return contents;
  const essence = (bytes: Buffer): string => {
    const lines = bareLinesOf(decodeText(bytes)).flatMap((line) => {
      const code = commentMarks.reduce((rest, mark) => rest.split(mark)[0] ?? '', line);
      const kept = ignore_whitespace ? code.trim().replace(/\s+/g, ' ') : code;
      return kept.trim() === '' && (ignore_whitespace || code !== line) ? [] : [kept];
    });
    return (ignore_ordering ? lines.sort() : lines).join('\n');
  };
  return {
    body: () => contents.body(),
    isHeldBy: async (path) => essence(readFileSync(path)) === essence(bytesOf(await contents.body())),
  };
}

export function wantedContents(
  contents: Contents | undefined,
  args: Writing,
): Pick<WantedFile, 'contents' | 'followLinks' | 'showChanges' | 'showNewFile' | 'backup'> {
  return {
    contents: contents && tolerant(contents, args),
    followLinks: args.follow_symlinks,
    showChanges: args.show_changes,
    showNewFile: args.new_file_diff,
    backup: args.backup,
  };
}
