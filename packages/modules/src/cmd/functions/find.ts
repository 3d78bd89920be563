import { readFile } from 'node:fs/promises';
import { which } from '@muster/host';
import { defineFunction, type ExecutionFunction, textList } from '@muster/runtime';
import { t } from '@muster/values';

export function executableFinders(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'cmd.which',
      summary: 'Return the path of a program, or None.',
      example: 'git',
      params: { cmd: t.text },
      run: ({ cmd }) => which(cmd) ?? null,
    }),
    defineFunction({
      name: 'cmd.which_bin',
      summary: 'Return the path of the first of several programs that is installed, or None.',
      example: "'[dnf, yum]'",
      params: { cmds: textList },
      run: ({ cmds }) => cmds.map(which).find(Boolean) ?? null,
    }),
    defineFunction({
      name: 'cmd.has_exec',
      summary: 'Say whether a program is installed.',
      example: 'git',
      params: { cmd: t.text },
      run: ({ cmd }) => which(cmd) !== undefined,
    }),
    defineFunction({
      name: 'cmd.shells',
      summary: 'List the shells in /etc/shells.',
      run: async () => (await readFile('/etc/shells', 'utf8').catch(() => '')).match(/^\/\S+/gm) ?? [],
    }),
  ];
}
