import { realpathSync } from 'node:fs';
import { replaceFile } from '../../host/replace-file.ts';
import { copyAside } from '../backups.ts';
import { textDiff } from '../diff.ts';
import { encodeText, readText } from '../text.ts';

export interface EditOptions {
  /** What to add to the file's name for a copy of it as it was. */
  readonly backup?: string | undefined;
  readonly encoding?: string | undefined;
  readonly show_changes?: boolean;
}

/** A change to a text file that has been worked out, and not yet made. */
export interface Edit {
  readonly changesFile: boolean;
  /** The diff, or with `show_changes: False` only whether there is one. */
  shown(): string | boolean;
  save(): Promise<void>;
}

export function editOf(path: string, before: string, after: string, options: EditOptions): Edit {
  const { backup, encoding, show_changes = true } = options;
  const changesFile = after !== before;
  return {
    changesFile,
    shown: () => (show_changes ? textDiff(before, after) : changesFile),
    async save() {
      if (!changesFile) return;
      const bytes = encodeText(after, encoding);
      if (backup) await copyAside(path, realpathSync(path) + backup);
      await replaceFile(path, bytes);
    },
  };
}

export function editFile(path: string, transform: (text: string) => string, options: EditOptions): Edit {
  const before = readText(path, options.encoding);
  return editOf(path, before, transform(before), options);
}
