import { isMasterless, loadMinionConfig, type MinionConfig, masterAddresses, minionPaths } from '@muster/config';
import { daemonCaller, existingMinionIdentity, minionOwnedPaths } from '@muster/minion';
import { fingerprint, type Identity } from '@muster/protocol';
import { type CheckOptions, checkConfiguration } from './configuration.ts';
import { silentDaemon, withinTime } from './daemon.ts';
import { type Finding, note, ok, problem } from './finding.ts';
import { checkFolders, unreadable } from './folders.ts';
import { checkLink } from './link.ts';

function* checkIdentity(config: MinionConfig): Generator<Finding, Identity | undefined> {
  try {
    const identity = existingMinionIdentity(config);
    yield identity
      ? ok('identity', `${config.id}, with the key ${fingerprint(identity.publicPem, config.hash_type)}`)
      : note('identity', `${config.id} has no key yet`, 'Start salt-minion, which makes one.');
    return identity;
  } catch (error) {
    yield unreadable('identity', error);
    return undefined;
  }
}

/** Only the daemon knows of a clone, of a full master, or that it runs with settings that have since changed. */
async function checkDaemon(config: MinionConfig, timeoutMs: number): Promise<Finding> {
  try {
    const { master, trouble } = await withinTime(daemonCaller(config, 0).call('link.status', {}), timeoutMs);
    if (master) return ok('daemon', `salt-minion is connected to ${master}`);
    if (isMasterless(config)) return ok('daemon', 'salt-minion runs without a master, as configured');
    return problem(
      'daemon',
      `salt-minion runs, but is not connected. ${trouble || 'It is still signing in'}`,
      'It keeps trying. Mend the cause, and restart it if you change its configuration.',
    );
  } catch (error) {
    return silentDaemon('minion', error, config.log_file);
  }
}

export async function* checkMinion({ configDir, timeoutMs, signsIn, isLocal }: CheckOptions): AsyncGenerator<Finding> {
  const config = yield* checkConfiguration(() => loadMinionConfig(configDir));
  if (!config) return;
  yield* await checkFolders({ user: config.user, owned: minionOwnedPaths(config), keyDir: minionPaths(config).keyDir });
  if (!isMasterless(config) && !isLocal) {
    const identity = yield* checkIdentity(config);
    const check = { config, identity: signsIn ? identity : undefined, timeoutMs };
    const masters = masterAddresses(config);
    if (masters.length === 0) yield problem('configuration', 'No master is configured', 'Set master.');
    for (const findings of masters.map((master) => checkLink(check, master))) yield* await findings;
  }
  yield await checkDaemon(config, timeoutMs);
}
