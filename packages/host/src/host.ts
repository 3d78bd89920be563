import fs from 'node:fs';
import { createFolders } from '@muster/config';
import { makePrivateFolder, removeFile, removeTree } from '@muster/protocol';
import { setAccess } from './files/access.ts';
import { backUpInCache, copyAside } from './files/backups.ts';
import { appendWhole, overwrite } from './files/overwrite.ts';
import { replaceFile, rewriteFile } from './files/replace-file.ts';
import { readLines, readSystemFile, writeLines, writeSystemFile } from './files/system-file.ts';
import { touch } from './files/touch.ts';
import { buildInPlaceOf, copyTree, makeFolders, movePath, removePath, renameOver } from './files/tree.ts';
import { filterThrough } from './processes/filter.ts';
import { killProcessTree } from './processes/process-tree.ts';
import { runProcess, startProcess } from './processes/run-process.ts';
import { type CommandRunner, systemRunner } from './processes/runner.ts';

/** The machine, for code that must not change it. */
export interface ReadOnlyHost {
  /** Runs a command that changes nothing. Tools are run through `runQuery` and `tryQuery`, which add the log and the proxy. */
  readonly query: CommandRunner['run'];
  readonly hasTool: CommandRunner['has'];
  /** Whether there is such a system file or folder. */
  readonly exists: (path: string) => boolean;
  /** A system file, such as the kernel's table of mounts. One that is missing is empty. */
  readonly readSystemFile: (path: string) => string;
  /** Its lines, without their endings. */
  readonly readLines: (path: string) => string[];
}

/** Domains may not import these, so code that is not given a `Host` has no way to change anything. */
const CHANGERS = {
  appendWhole,
  backUpInCache,
  buildInPlaceOf,
  copyAside,
  copyTree,
  filterThrough,
  killProcessTree,
  makeFolders,
  movePath,
  overwrite,
  removePath,
  renameOver,
  replaceFile,
  rewriteFile,
  runProcess,
  setAccess,
  startProcess,
  touch,
  writeLines,
  writeSystemFile,
  createFolders,
  makePrivateFolder,
  removeFile,
  removeTree,
  /** For what the others do not cover, such as making a link. */
  fs,
};

export interface Host extends ReadOnlyHost, Readonly<typeof CHANGERS> {
  /** Runs any command. Tools are run through `runTool` and `tryTool`. */
  readonly run: CommandRunner['run'];
}

/** The machine that this process runs on. */
export const systemHost: Host = {
  ...CHANGERS,
  hasTool: systemRunner.has,
  query: systemRunner.run,
  run: systemRunner.run,
  exists: fs.existsSync,
  readSystemFile,
  readLines,
};

/** A new object, so that not even a cast reaches the rest. */
export function readOnly({ query, hasTool, exists, readSystemFile, readLines }: ReadOnlyHost): ReadOnlyHost {
  return { query, hasTool, exists, readSystemFile, readLines };
}
