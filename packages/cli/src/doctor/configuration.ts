import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type MasterConfig, type MinionConfig, mainFilePath, type Role, readSettings } from '@muster/config';
import { messageOf } from '@muster/values';
import { type Finding, note, ok, problem } from './finding.ts';

const TOPIC = 'configuration';
/** What the later checks go by. */
const CHECKED_OPTIONS =
  /^(user|store|data_dir|interface|ipv6|hash_type|log_file|file_client|\w*master\w*|source_\w+|\w+_port)$/;

export interface CheckOptions {
  readonly configDir: string | undefined;
  /** For each step that waits for another program. */
  readonly timeoutMs: number;
  readonly signsIn: boolean;
  /** Leaves out a minion's way to its masters. */
  readonly isLocal: boolean;
}

/** A package may install the files of both roles, so one that sets nothing counts only once its daemon has run. */
export function isInUse(role: Role, configDir: string | undefined): boolean {
  const file = mainFilePath(role, configDir);
  try {
    return readSettings(role, file).values.size > 0 || existsSync(join(dirname(file), 'pki', role, 'muster'));
  } catch {
    // The check of the configuration says what is wrong with it.
    return true;
  }
}

/** Returns the configuration, unless it cannot be loaded. */
export function* checkConfiguration<Config extends MasterConfig | MinionConfig>(
  load: () => Config,
): Generator<Finding, Config | undefined> {
  let config: Config;
  try {
    config = load();
  } catch (error) {
    const isClosed = messageOf(error).includes('EACCES');
    yield problem(
      TOPIC,
      messageOf(error),
      isClosed ? 'Run this command as root.' : 'Correct this: the daemon does not start with it.',
    );
    return undefined;
  }
  for (const refusal of config.refusals)
    yield problem(TOPIC, refusal, 'Remove this setting: the daemon does not start with it.');
  for (const warning of config.warnings)
    yield note(TOPIC, warning, 'Correct or remove it. The daemon runs all the same.');
  for (const { message, lacksVariable, inVault } of config.unresolved) {
    if (inVault !== undefined)
      yield note(TOPIC, `${inVault} is in Vault, which was not asked`, 'The daemon reads it when it starts.');
    else
      yield lacksVariable
        ? note(TOPIC, message, 'The daemon does not start unless its own environment has this variable.')
        : problem(TOPIC, message, 'Correct this: the daemon does not start with it.');
  }
  const needed = config.unresolved.find(({ key }) => CHECKED_OPTIONS.test(key));
  if (needed) {
    yield problem(TOPIC, `Nothing more can be checked without ${needed.key}`, "Run this in the daemon's environment.");
    return undefined;
  }
  if (config.refusals.length + config.unresolved.length > 0) return config;
  yield ok(
    TOPIC,
    existsSync(config.conf_file) ? config.conf_file : `There is no ${config.conf_file}, which is optional`,
  );
  return config;
}
