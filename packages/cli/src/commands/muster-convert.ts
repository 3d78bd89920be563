import { resolve } from 'node:path';
import { becomeUser, loadMinionConfig, type MinionConfig, rememberMinionId } from '@muster/config';
import { minionIdentity, minionOwnedPaths } from '@muster/minion';
import { type Dict, dict, dumpJson, MusterError, toValue } from '@muster/values';
import { compareDryRuns } from '../convert/compare.ts';
import { findSaltPython, lastingName, saveSaltPython } from '../convert/salt-python.ts';
import { switchMinions } from '../convert/switch.ts';
import { checkRefusals } from '../daemon/refusals.ts';
import { withVaultValues } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read } from '../options/table.ts';
import { comparisonData, comparisonLines, withoutChanges } from '../output/comparison.ts';
import { say } from '../terminal.ts';

const CONVERT = {
  name: 'muster convert',
  summary: [
    "The steps of the state that replaces Salt's minion with Muster's.",
    '',
    "  compare  make Salt's dry run and Muster's, of the highstate or of SLS, and list the states that differ",
    "  key      check the configuration, set salt_python, and print the public key that Salt's minion is to vouch for",
    "  switch   stop Salt's minion, start Muster's, and go back if that does not connect",
  ].join('\n'),
  usage: '[options] compare [SLS] | key | switch',
  options: {
    ...CONFIG_OPTIONS,
    id: option('--id ID', read.text, "the id of Salt's minion; it is an error if Muster's would differ"),
    saltPython: option(
      '--salt-python PATH',
      read.text,
      "the Python that runs Salt's minion; by default it is looked for",
    ),
    brief: flag('--brief', 'with compare, leave out the changes themselves, which may hold secrets'),
    out: option('--out FORMAT', read.oneOf(['text', 'json']), 'with compare, text (the default) or json'),
    timeout: option('--timeout SECONDS', read.seconds, "how long Muster's minion has to connect; 60 by default"),
    stopSalt: option('--stop-salt COMMAND', read.text, 'by default: systemctl disable --now salt-minion'),
    startSalt: option('--start-salt COMMAND', read.text, 'by default: systemctl enable --now salt-minion'),
    start: option('--start COMMAND', read.text, 'by default: systemctl enable --now muster-minion'),
    stop: option('--stop COMMAND', read.text, 'by default: systemctl disable --now muster-minion'),
  },
  examples: ['muster convert compare', 'muster convert key --id web1', 'muster convert switch --timeout 120'],
};

export async function musterConvert(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(CONVERT, argv);
  const [step = '', mods] = words;
  if (!['compare', 'key', 'switch'].includes(step) || words.length > (step === 'compare' ? 2 : 1))
    throw new UsageError('give compare, key or switch');
  const load = (overrides?: Dict): Promise<MinionConfig> =>
    withVaultValues((fetched) => loadMinionConfig(options.configDir, overrides, fetched));
  const stored = await load();
  const found = options.saltPython
    ? lastingName(resolve(options.saltPython))
    : (stored.salt_python ?? findSaltPython());
  // As the minion will have it once `key` has saved it.
  const isUnset = stored.salt_python === undefined && found !== undefined && step !== 'switch';
  const config = isUnset ? await load(dict({ salt_python: found })) : stored;
  checkRefusals(config);
  if (options.id !== undefined && options.id !== config.id) {
    throw new MusterError(
      'INVALID_CONFIG',
      `Muster's minion would be ${config.id}, not ${options.id}. Set id in its configuration.`,
    );
  }
  if (step === 'compare') {
    if (found === undefined) throw new UsageError("Salt's Python was not found: name it with --salt-python");
    becomeUser(config.user, minionOwnedPaths(config));
    const whole = await compareDryRuns(config, found, mods);
    const comparison = options.brief ? withoutChanges(whole) : whole;
    if (options.out === 'json') say(dumpJson(toValue(comparisonData(config.id, comparison)), { indent: 2 }));
    else say(comparisonLines(config.id, comparison).join('\n'));
    return comparison.problem === undefined && comparison.differences.length === 0 ? EXIT.ok : EXIT.failed;
  }
  rememberMinionId(config);
  if (step === 'key') {
    const file = isUnset && (await saveSaltPython(config, found));
    if (file && (await load()).salt_python === undefined)
      throw new MusterError('INVALID_CONFIG', `The configuration does not include ${file}. Set salt_python in it.`);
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
