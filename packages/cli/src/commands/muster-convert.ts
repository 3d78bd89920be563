import { loadMinionConfig, rememberMinionId } from '@muster/config';
import { minionIdentity } from '@muster/minion';
import { MusterError } from '@muster/values';
import { switchMinions } from '../convert/switch.ts';
import { checkRefusals } from '../daemon/refusals.ts';
import { withVaultValues } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { option, read } from '../options/table.ts';
import { say } from '../terminal.ts';

const CONVERT = {
  name: 'muster convert',
  summary: [
    "The two steps of the state that replaces Salt's minion with Muster's.",
    '',
    "  key      check the configuration, and print the public key that Salt's minion is to vouch for",
    "  switch   stop Salt's minion, start Muster's, and go back if that does not connect",
  ].join('\n'),
  usage: '[options] key|switch',
  options: {
    ...CONFIG_OPTIONS,
    id: option('--id ID', read.text, "the id of Salt's minion; it is an error if Muster's would differ"),
    timeout: option('--timeout SECONDS', read.seconds, "how long Muster's minion has to connect; 60 by default"),
    stopSalt: option('--stop-salt COMMAND', read.text, 'by default: systemctl disable --now salt-minion'),
    startSalt: option('--start-salt COMMAND', read.text, 'by default: systemctl enable --now salt-minion'),
    start: option('--start COMMAND', read.text, 'by default: systemctl enable --now muster-minion'),
    stop: option('--stop COMMAND', read.text, 'by default: systemctl disable --now muster-minion'),
  },
  examples: ['muster convert key --id web1', 'muster convert switch --timeout 120'],
};

export async function musterConvert(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(CONVERT, argv);
  const [step] = words;
  if (words.length !== 1 || (step !== 'key' && step !== 'switch')) throw new UsageError('give key or switch');
  const config = await withVaultValues((fetched) => loadMinionConfig(options.configDir, undefined, fetched));
  checkRefusals(config);
  if (options.id !== undefined && options.id !== config.id) {
    throw new MusterError(
      'INVALID_CONFIG',
      `Muster's minion would be ${config.id}, not ${options.id}. Set id in its configuration.`,
    );
  }
  rememberMinionId(config);
  if (step === 'key') {
    say(minionIdentity(config).publicPem.trimEnd());
    return EXIT.ok;
  }
  await switchMinions(config, (options.timeout ?? 60) * 1000, say, {
    stopSalt: options.stopSalt ?? 'systemctl disable --now salt-minion',
    startSalt: options.startSalt ?? 'systemctl enable --now salt-minion',
    start: options.start ?? 'systemctl enable --now muster-minion',
    stop: options.stop ?? 'systemctl disable --now muster-minion',
  });
  return EXIT.ok;
}
