import { dirname } from 'node:path';
import { mainFilePath, type Role } from '@muster/config';
import { MusterError } from '@muster/values';
import { isInUse } from '../doctor/configuration.ts';
import type { Finding } from '../doctor/finding.ts';
import { checkMaster } from '../doctor/master.ts';
import { checkMinion } from '../doctor/minion.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read } from '../options/table.ts';
import { printable } from '../output/text.ts';
import { say } from '../terminal.ts';

const DEFAULT_TIMEOUT_SECONDS = 5;
const ROLES: readonly Role[] = ['master', 'minion'];
const CHECKS = { master: checkMaster, minion: checkMinion };
const LABELS = { ok: 'ok', note: 'note', problem: 'PROBLEM' };

const DOCTOR = {
  name: 'muster doctor',
  usage: '[options] [master|minion]',
  summary: 'Say why the minion or the master on this machine is not connected, and what to do. Writes no file.',
  options: {
    local: flag('--local', 'contact no master from a minion, and only ask its daemon'),
    noSignIn: flag('--no-sign-in', "do not show the minion's key to the master"),
    timeout: option(
      '-t, --timeout SECONDS',
      read.seconds,
      `wait this long for each answer (default: ${DEFAULT_TIMEOUT_SECONDS})`,
    ),
    ...CONFIG_OPTIONS,
  },
  examples: ['muster doctor', 'muster doctor minion --no-sign-in', 'muster doctor master -c /opt/fleet/etc'],
};

function rolesToCheck(words: readonly string[], configDir: string | undefined): Role[] {
  const roles = ROLES.filter((role) => (words.length > 0 ? role === words.join(' ') : isInUse(role, configDir)));
  if (roles.length > 0) return roles;
  if (words.length > 0) throw new UsageError('give master, minion or neither');
  const folder = dirname(mainFilePath('minion', configDir));
  throw new MusterError(
    'NOT_CONFIGURED',
    `${folder} configures no master and no minion. Name the folder with -c, or the role: muster doctor minion`,
  );
}

function show({ level, topic, text, advice }: Finding): void {
  const start = `  ${LABELS[level].padEnd(8)}${topic.padEnd(15)}`;
  const lines = printable(advice ? `${text}\n-> ${advice}` : text);
  say(start + lines.replaceAll('\n', `\n${' '.repeat(start.length)}`));
}

export async function musterDoctor(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(DOCTOR, argv);
  const { configDir, timeout = DEFAULT_TIMEOUT_SECONDS, noSignIn, local } = options;
  if (timeout === 0) throw new UsageError('--timeout must be above zero');
  let problems = 0;
  for (const role of rolesToCheck(words, configDir)) {
    say(role);
    for await (const finding of CHECKS[role]({
      configDir,
      timeoutMs: Math.ceil(timeout * 1000),
      signsIn: !noSignIn,
      isLocal: local === true,
    })) {
      show(finding);
      if (finding.level === 'problem') problems++;
    }
  }
  say(problems === 0 ? 'All is well.' : `${problems} ${problems === 1 ? 'problem' : 'problems'}.`);
  return problems === 0 ? EXIT.ok : EXIT.failed;
}
