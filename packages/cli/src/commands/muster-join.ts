import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { loadMinionConfig, type MinionConfig, splitAddress } from '@muster/config';
import { knownMasterKey, signInAsInvited } from '@muster/minion';
import { isMinionId } from '@muster/protocol';
import { type Dict, dict, MusterError } from '@muster/values';
import { checkRefusals } from '../daemon/refusals.ts';
import { EXIT, UsageError } from '../exit.ts';
import { JoinSettings } from '../join/settings.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, invalid, option, read } from '../options/table.ts';
import { printable } from '../output/text.ts';
import { readLine, say } from '../terminal.ts';

const UNIT = 'muster-minion';

const readMasters = (word: string): string[] =>
  word.split(',').map((each) => (splitAddress(each) ? each : invalid('a host or host:port, or several with commas')));
const readId = (word: string): string => (isMinionId(word) ? word : invalid('a minion id'));
const readFinger = (word: string): string =>
  /^([\da-f]{2}:){31}[\da-f]{2}$/i.test(word)
    ? word.toLowerCase()
    : invalid('a SHA-256 fingerprint, as the invitation has it');

const JOIN = {
  name: 'muster join',
  summary: 'Make this machine a minion, with the command that salt-key --invite has printed.',
  usage: '--master HOST --id ID --finger FINGERPRINT --token TOKEN [options]',
  options: {
    master: option('--master HOST', readMasters, "the master's address"),
    id: option('--id ID', readId, 'the id that was invited'),
    finger: option('--finger FINGERPRINT', readFinger, "that of the master's key"),
    token: option('--token TOKEN', read.text, "the invitation's token; - reads it from standard input"),
    force: flag('--force', 'go ahead although this machine is a minion under another id'),
    noStart: flag('--no-start', `do not enable and restart the service ${UNIT}`),
    ...CONFIG_OPTIONS,
  },
  examples: ['muster join --master 192.0.2.1 --id web1 --finger 5e:0b:... --token 9f3c...'],
};

/** One master is written as people would write it, since templates read `master`. */
function masterSettings(masters: string[]): Dict {
  const only = masters.length === 1 ? splitAddress(masters[0] ?? '') : undefined;
  return dict(only ? { master: only.host, master_port: only.port } : { master: masters });
}

/** The packaged service reads only the usual folder. */
function hasService({ config_dir }: MinionConfig): boolean {
  if (config_dir !== '/etc/salt' || process.geteuid?.() !== 0 || !existsSync('/run/systemd/system')) return false;
  return spawnSync('systemctl', ['cat', UNIT], { stdio: 'ignore' }).status === 0;
}

function startService(): void {
  for (const verb of ['enable', 'restart']) {
    if (spawnSync('systemctl', [verb, '--quiet', UNIT], { stdio: 'inherit' }).status !== 0)
      throw new MusterError('DAEMON_ENDED', `systemctl ${verb} ${UNIT} failed. The key stays accepted`);
  }
}

export async function musterJoin(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(JOIN, argv);
  const { master, id, finger } = options;
  const token = options.token === '-' ? readLine()?.trim() : options.token;
  // A stray word is not shown, since it may be the token.
  if (!master || !id || !finger || !token || words.length > 0)
    throw new UsageError('give --master, --id, --finger and --token, as salt-key --invite prints them');
  if (!/^[\da-f]{40}$/.test(token))
    throw new UsageError('the token must be 40 hexadecimal digits. Was it copied whole?');

  const before = loadMinionConfig(options.configDir);
  checkRefusals(before);
  if (before.id !== id && knownMasterKey(before) && !options.force)
    throw new MusterError(
      'INVALID_CONFIG',
      `This machine is the minion ${before.id} already. To make it ${id}, add --force`,
    );
  const settings = new JoinSettings(options.configDir, before.config_dir);
  const values = (master_finger: string): Dict =>
    new Map([...dict({ id }), ...masterSettings(master), ...dict({ master_finger })]);
  try {
    // Written first, so that a folder which cannot be written does not cost the invitation.
    const config = settings.write(values(finger));
    settings.write(values(await signInAsInvited(config, { finger, token })));
  } catch (error) {
    settings.undo();
    throw error;
  }
  say(`The master has accepted this machine as ${printable(id)}. Its settings are in ${settings.path}.`);
  if (options.noStart || !hasService(before)) say('Start salt-minion now, or restart it if it is running.');
  else {
    startService();
    say(`The service ${UNIT} is enabled and running.`);
  }
  return EXIT.ok;
}
