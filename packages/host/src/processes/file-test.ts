// The commonest condition asks whether a file exists, and starting a shell for it costs more than the rest of its state.
// It is answered here where the shell's answer is certain. Anything else, a missing file too, is left to the shell.
import { lstatSync, realpathSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import type { Environment } from './launch.ts';

const TESTS: Readonly<Record<string, (stats: Stats) => boolean>> = {
  e: () => true,
  f: (stats) => stats.isFile(),
  d: (stats) => stats.isDirectory(),
  s: (stats) => stats.size > 0,
};
/** The path is absolute, and has nothing that a shell expands. */
const FILE_TEST = /^(test|\[) -([efds]) (["']?)(\/[\w@%+=:,./-]*)\3( \])?$/;
/** These look different from another process. */
const PROCESS_FOLDERS = /^\/(proc|dev)(\/|$)/;
/** These can give a shell other code to run, or another meaning for `test`. */
const STARTUP_VARIABLES = /^(BASH|ENV$|SHELLOPTS$|LD_)/;

function isPlainShell(shell: string, env: Environment): boolean {
  // The first bash of an SSH session reads ~/.bashrc.
  if ((env.SSH_CLIENT ?? env.SSH2_CLIENT) !== undefined && !/^[1-9]\d?$/.test(env.SHLVL ?? '')) return false;
  if (Object.keys(env).some((name) => STARTUP_VARIABLES.test(name))) return false;
  return ['bash', 'dash'].includes(basename(realpathSync.native(shell)));
}

/** Whether `argv`, run as this process's user, would succeed. Nothing if only running it can tell. */
export function outcomeOfFileTest(argv: readonly string[], env: Environment): boolean | undefined {
  const [shell = '', option, command = ''] = argv;
  const [, program, test = '', , path, closing] = FILE_TEST.exec(command) ?? [];
  if (argv.length !== 3 || option !== '-c' || path === undefined) return undefined;
  if ((program === '[') !== (closing !== undefined) || PROCESS_FOLDERS.test(path)) return undefined;
  try {
    // A link could lead into one of the process folders.
    return realpathSync.native(path) === path && isPlainShell(shell, env) ? TESTS[test]?.(lstatSync(path)) : undefined;
  } catch {
    return undefined;
  }
}
