import { listeningHost, loadMasterConfig, type MasterConfig, masterPaths } from '@muster/config';
import { existingKeyChain, inspectStore, masterOwnedPaths } from '@muster/master';
import { hostAndPort } from '@muster/minion';
import { connectLocal, controlMethods, fingerprint, isNobodyListening, type KeyState } from '@muster/protocol';
import { codeOf, messageOf } from '@muster/values';
import { type CheckOptions, checkConfiguration } from './configuration.ts';
import { silentDaemon, withinTime } from './daemon.ts';
import { type Finding, note, ok, problem } from './finding.ts';
import { checkFolders, unreadable } from './folders.ts';
import { checkFree } from './ports.ts';

const MAX_IDS_SHOWN = 5;

const STORE_ADVICE: Record<string, string> = {
  STORE_UNAVAILABLE: 'Start PostgreSQL, or correct the option store. A running master rejoins by itself.',
  STORE_UNUSABLE: 'Mend the store, or the option that names it: the master does not start like this.',
  MASTER_KEY_MISMATCH: 'Copy that folder, then start this master.',
};

function checkKey(config: MasterConfig): Finding {
  try {
    const chain = existingKeyChain(config);
    if (chain) return ok('identity', `The key is ${fingerprint(chain.current.publicPem, config.hash_type)}`);
    return note(
      'identity',
      'There is no key yet',
      'Start salt-master, which makes one. If minions know a former key, restore that first.',
    );
  } catch (error) {
    return unreadable('identity', error);
  }
}

async function checkStore(config: MasterConfig, timeoutMs: number): Promise<Finding> {
  try {
    const { place, isEmpty } = await inspectStore(config, timeoutMs);
    return ok('store', isEmpty ? `The master will begin it: ${place}` : place);
  } catch (error) {
    const advice = STORE_ADVICE[codeOf(error) ?? ''];
    return advice ? problem('store', messageOf(error), advice) : unreadable('store', error);
  }
}

function checkPortsFree(config: MasterConfig): Promise<Finding[]> {
  return Promise.all([
    checkFree('request port', listeningHost(config), config.ret_port, 'ret_port'),
    checkFree('publish port', listeningHost(config), config.publish_port, 'publish_port'),
  ]);
}

/** A serving master holds both ports. So one that is free was configured after its start. */
async function checkPortsHeld(config: MasterConfig): Promise<Finding> {
  const host = listeningHost(config);
  const places = [config.ret_port, config.publish_port].map((port) => hostAndPort(host, port)).join(' and ');
  if ((await checkPortsFree(config)).some(({ level }) => level === 'ok'))
    return problem('ports', `The master does not listen on ${places}`, 'Restart it: its configuration has changed.');
  if (/^(127\.|::1$|localhost$)/.test(host))
    return note('ports', `Only this machine can reach ${places}`, 'For minions elsewhere, change interface.');
  return ok('ports', places);
}

function listed(what: string, ids: readonly string[], advice: string): Finding[] {
  const more = ids.length > MAX_IDS_SHOWN ? ` and ${ids.length - MAX_IDS_SHOWN} more` : '';
  return ids.length > 0 ? [note('minions', `${what}: ${ids.slice(0, MAX_IDS_SHOWN).join(', ')}${more}`, advice)] : [];
}

/** These are no faults of the master, so they are notes. */
async function checkFleet(config: MasterConfig): Promise<Finding[]> {
  const master = await connectLocal(masterPaths(config).controlSocket, controlMethods);
  const [keys, { minions, present }] = await Promise.all([
    master.call('keys.list', {}),
    master.call('targets.resolve', { tgt: '*', tgt_type: 'glob', delimiter: ':' }),
  ]).finally(() => master.close());
  const idsOf = (wanted: KeyState): string[] => keys.filter(({ state }) => state === wanted).map(({ id }) => id);
  const here = new Set(present);
  return [
    ok('minions', `${present.length} of ${minions.length} accepted are present`),
    ...listed(
      'Absent',
      minions.filter((id) => !here.has(id)),
      'Run muster doctor there. salt-run manage.history says when and how each was lost.',
    ),
    ...listed('Keys that wait', idsOf('pending'), 'Compare each with salt-key -f ID, then run salt-key -a ID.'),
    ...listed('Rejected keys', idsOf('rejected'), 'To take one after all, run salt-key --include-rejected -a ID.'),
    ...listed(
      'Denied keys',
      idsOf('denied'),
      'Two keys claim one id. If the machine was replaced, run salt-key -d ID.',
    ),
  ];
}

async function checkDaemon(config: MasterConfig, timeoutMs: number): Promise<Finding[]> {
  try {
    const fleet = await withinTime(checkFleet(config), timeoutMs);
    return [await checkPortsHeld(config), ok('daemon', 'salt-master answers'), ...fleet];
  } catch (error) {
    if (codeOf(error) === 'STORE_UNAVAILABLE')
      return [problem('daemon', messageOf(error), 'Bring the store back. Until then this master takes no minions.')];
    const ports = isNobodyListening(error) ? await checkPortsFree(config) : [];
    return [...ports, silentDaemon('master', error, config.log_file)];
  }
}

export async function* checkMaster({ configDir, timeoutMs }: CheckOptions): AsyncGenerator<Finding> {
  const config = yield* checkConfiguration(() => loadMasterConfig(configDir));
  if (!config) return;
  yield* await checkFolders({ user: config.user, owned: masterOwnedPaths(config), keyDir: masterPaths(config).keyDir });
  yield checkKey(config);
  yield await checkStore(config, timeoutMs);
  yield* await checkDaemon(config, timeoutMs);
}
