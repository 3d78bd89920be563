import { type Infer, type Schema, t } from '@muster/values';
import { method } from './rpc.ts';

export const FILE_CHUNK_BYTES = 1024 * 1024;
export const MAX_FILES_PER_STAT = 10_000;

/** It can stand in a path, through a root with `__env__`. */
export const environmentName: Schema<string> = t.text.refined('the name of an environment', (text) =>
  /\p{Cc}|(^|\/)\.{0,2}(\/|$)/u.test(text) || text.length > 255 ? undefined : text,
);

const fileNameFields = { saltenv: environmentName, path: t.string };
const fileName = t.record(fileNameFields);
export type FileName = Infer<typeof fileName>;

/** `hash` is SHA-256 in hexadecimal. */
const fileFacts = t.record({ hash: t.string, size: t.int, mode: t.int });
export type FileFacts = Infer<typeof fileFacts>;

const fileListing = t.record({
  files: t.list(t.string),
  dirs: t.list(t.string),
  emptyDirs: t.list(t.string),
  /** Each link, with its target as written. */
  symlinks: t.dict,
});
export type FileListing = Infer<typeof fileListing>;

const pillarRequest = t.record({ saltenv: environmentName.optional(), pillarenv: environmentName.optional() });
export type PillarRequest = Infer<typeof pillarRequest>;

export const compiledPillar = t.record({
  pillar: t.dict,
  /** The texts in it that were decrypted. */
  secrets: t.list(t.string),
  /** The master's options that govern a state run. */
  options: t.dict,
});
export type CompiledPillar = Infer<typeof compiledPillar>;

/** A name that a job makes up. Requests with the same one are answered from the same commits. */
const view = t.string.refined('at most 64 characters', (text) => (text.length <= 64 ? text : undefined)).optional();

export const fileMethods = {
  'files.envs': method(t.record({ view }), t.list(t.string)),
  'files.list': method(t.record({ saltenv: environmentName, prefix: t.string, view }), fileListing),
  // Nil for each file that is not there.
  'files.stat': method(
    t.record({
      view,
      files: t
        .list(fileName)
        .refined(`at most ${MAX_FILES_PER_STAT} files`, (files) =>
          files.length <= MAX_FILES_PER_STAT ? files : undefined,
        ),
    }),
    t.list(fileFacts.optional()),
  ),
  // Up to FILE_CHUNK_BYTES from the offset. Nil if the file is not there.
  'files.read': method(t.record({ ...fileNameFields, offset: t.int, view }), t.bytes.optional()),
};

export const treeMethods = {
  ...fileMethods,
  // A file goes in order, up to FILE_CHUNK_BYTES at a time. With `hash`, the whole must have that SHA-256. With `in_place`,
  // `size` is only an estimate, and each piece is added to the stored file at once.
  'files.push': method(
    t.record({
      path: t.string,
      size: t.int,
      offset: t.int,
      data: t.bytes,
      hash: t.string.optional(),
      in_place: t.boolean.optional(),
    }),
    t.any,
  ),
  // By environment, the state files that the master's `master_tops` gives the minion that asks.
  'tops.match': method(t.record({ grains: t.dict }), t.dict),
  // Always the pillar of the minion that asks.
  'pillar.compile': method(
    t.record({
      saltenv: environmentName.optional(),
      pillarenv: environmentName.optional(),
      grains: t.dict,
      /** These are the minion's own environments, so the master targets by the result. */
      held: t.boolean.default(false),
    }),
    compiledPillar,
  ),
};
