import { realpathSync } from 'node:fs';
import { type Coding, type Host, isKernelFile, readTextFile, type StoredText, textDiff } from '@muster/host';

export interface EditOptions extends Coding {
  /** What to add to the file's name for a copy of it as it was. */
  readonly backup?: string | undefined;
  readonly show_changes?: boolean;
  readonly preserve_inode?: boolean;
}

/** A change to a text file that has been worked out, and not yet made. */
export interface Edit {
  readonly changesFile: boolean;
  diff(): string;
  /** The diff, or with `show_changes: False` only whether there is one. */
  shown(): string | boolean;
  save(host: Host): Promise<void>;
}

export function editOf(path: string, before: StoredText, after: string, options: EditOptions): Edit {
  const { backup, show_changes = true, preserve_inode = true } = options;
  const old = before.bytes;
  // Here, so that a dry run too fails on a character that the encoding lacks.
  const bytes = after === before.text ? old : before.encode(after);
  const changesFile = !bytes.equals(old);
  const diff = (): string => textDiff(before.text, after);
  return {
    changesFile,
    diff,
    shown: () => (show_changes ? diff() : changesFile),
    async save(host) {
      if (!changesFile) return;
      if (backup) await host.copyAside(path, realpathSync(path) + backup);
      const onlyAdds = old.length > 0 && bytes.subarray(0, old.length).equals(old) && !(await isKernelFile(path));
      if (!preserve_inode) await host.replaceFile(path, bytes);
      // What another process has added in the meantime stays.
      else if (onlyAdds) host.appendWhole(path, bytes.subarray(old.length));
      else await host.rewriteFile(path, bytes);
    },
  };
}

export function editFile(path: string, transform: (text: string) => string, options: EditOptions): Edit {
  const before = readTextFile(path, options);
  return editOf(path, before, transform(before.text), options);
}
