import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { ExecutionError, quoteWord } from '@muster/host';
import { defineFunction, type ExecutionFunction, textList } from '@muster/runtime';
import { t } from '@muster/values';
import { execute } from './execute.ts';
import { type Command, type CommandSettings, command, commandSignature } from './parameters.ts';

const ORDER = `cwd stdin runas group shell python_shell binds env clean_env template rstrip umask output_encoding
  output_loglevel log_callback hide_output timeout reset_system_locale ignore_retcode saltenv use_vt bg
  success_retcodes success_stdout success_stderr`;

const KERNEL_FOLDERS = ['/dev', '/proc', '/sys'];

/** The mounts live in a namespace of their own, so they vanish with the command, however it ends. */
function enterScript(root: string, binds: readonly string[], chroot: readonly string[]): string {
  const mounts = [...KERNEL_FOLDERS, ...binds].map((folder) => {
    const inside = quoteWord(root + folder);
    return `mkdir -p ${inside}; mount --rbind ${quoteWord(folder)} ${inside}`;
  });
  return ['set -e', ...mounts, `exec ${chroot.map(quoteWord).join(' ')} "$@"`].join('\n');
}

/** The words that run `cmd` inside `root`. */
export function enteringChroot(
  bound: CommandSettings & { root: string; cmd: Command; binds: string[] | undefined },
): string[] {
  const { root, cmd, binds = [], runas, group, shell = '/bin/sh' } = bound;
  for (const folder of [root, ...binds]) {
    if (!isAbsolute(folder) || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ExecutionError(`${folder} is not the absolute path of a folder`);
    }
  }
  if (process.geteuid?.() !== 0) throw new ExecutionError('only root can run a command in a chroot');
  // The user and group are those of the system inside.
  const user = runas || group ? [`--userspec=${runas ?? ''}${group ? `:${group}` : ''}`] : [];
  const enter = ['/bin/sh', '-c', enterScript(root, binds, ['chroot', ...user, root]), 'sh'];
  const inside = typeof cmd === 'string' ? [shell, '-c', cmd] : cmd;
  return ['unshare', '--mount', '--propagation', 'private', ...enter, ...inside];
}

export function chrootFunctions(): ExecutionFunction[] {
  const leading = {
    root: t.text.about('The folder that becomes the root.'),
    cmd: command,
    binds: textList.optional().about('Folders of this machine to show at the same paths inside.'),
  };
  return [
    defineFunction({
      name: 'cmd.run_chroot',
      summary: 'Run a command in a chroot with /dev, /proc and /sys, and return its pid, retcode, stdout and stderr.',
      example: "/srv/image 'apt-get update'",
      ...commandSignature(leading, ORDER),
      run: (bound, context) =>
        execute(enteringChroot(bound), bound, context, { account: {}, inner: bound.cmd, shown: ['stdout', 'stderr'] }),
    }),
  ];
}
