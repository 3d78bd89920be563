import { randomUUID } from 'node:crypto';
import { type MasterConfig, masterPaths } from '@muster/config';
import {
  type Caller,
  type Connection,
  callerOf,
  daemonMethods,
  type MinionSession,
  type Requester,
  TOKEN_BYTES,
} from '@muster/protocol';
import { readOrCreateSaltKey, type SaltHost, SaltLink } from '@muster/salt-link';
import { type Dict, dict, isList, str } from '@muster/values';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Store } from '../store/store.ts';
import type { SignIn, SignInParts } from './sign-in.ts';

/** A probe starts a process on the minion. */
const RIVAL_PROBE_MS = 5000;

type Parts = SignInParts & {
  readonly config: MasterConfig;
  readonly store: Store;
  readonly fleet: Fleet;
  readonly pillars: Pillars;
  readonly dispatcher: Dispatcher;
  readonly signIn: SignIn;
};

function callerFor(id: string, { responders }: Parts): Caller<typeof daemonMethods> {
  // Salt's requests do not name their process, so each start that one reports counts as new.
  const requester: Requester = { who: { id, role: 'daemon', instance: randomUUID() } };
  return callerOf(daemonMethods, responders.salt, requester);
}

function addressIn(grains: Dict): string {
  const addresses = grains.get('ipv4') ?? [];
  const all = isList(addresses) ? addresses.map(str) : [];
  return all.find((address) => !address.startsWith('127.')) ?? all[0] ?? '';
}

async function hasRival({ who }: MinionSession, { sessions, claims }: Parts): Promise<boolean> {
  const rival = sessions.daemon(who.id);
  if (rival && (await sessions.answersProbe(rival, RIVAL_PROBE_MS))) return true;
  return claims !== undefined && ((await claims.hasRivalElsewhere(who)) || !(await claims.claim(who)));
}

function hostFor(parts: Parts): SaltHost {
  const { config, clock, log, store, keyRing, masterKeys, conversions, sessions, signIn, dispatcher, pillars } = parts;
  return {
    key: readOrCreateSaltKey(masterPaths(config).saltKey, config.pki_dir),
    musterKey: () => masterKeys.chain.current.publicPem,
    publishPort: config.publish_port,
    probeIntervalMs: config.salt_probe_interval * 1000,
    signsPublishes: config.sign_pub_messages,
    stateOptions: new Map(pillars.options).set('state_events', config.state_events),
    clock,
    log,
    async admit(id, pem, grains) {
      const judged = (await conversions.isRetired(id, pem)) ? 'denied' : await keyRing.admit(id, pem, { grains });
      const state = judged === 'accepted' && !signIn.hasRoomFor({ id, role: 'daemon' }) ? 'full' : judged;
      signIn.announce(id, pem, state === 'accepted' ? 'welcome' : state);
      return state;
    },
    acceptedKey: (id) => keyRing.saltKeyOf(id),
    keyCount: () => keyRing.size,
    vouch: (id, pem) => conversions.vouch(id, pem),
    callerFor: (id) => callerFor(id, parts),
    async open(session, { grains: reported = dict(), pillarenv }, attach) {
      const { id } = session.who;
      const pem = keyRing.saltKeyOf(id);
      if (await hasRival(session, parts)) {
        signIn.announce(id, '', 'duplicate');
        return false;
      }
      const grains = new Map(reported).set('id', id);
      const master = callerFor(id, parts);
      if (reported.size > 0 && keyRing.saltKeyOf(id) === pem)
        await master.call('session.ready', { grains, address: addressIn(grains), jobs: [] });
      if (session.isEnded || !pem || keyRing.saltKeyOf(id) !== pem) return false;
      // A Salt minion that started before this master will not ask for its pillar again, so it is compiled unasked.
      if (!pillars.copies.isGood(id) && reported.size > 0)
        master.call('pillar.compile', { grains, pillarenv, held: true }).catch(() => {});
      sessions.adopt(session, attach);
      return true;
    },
    async noteDelivery(id, job) {
      dispatcher.acknowledge(id, job);
      await store.write([]);
      if (!dispatcher.isExpecting(id, job.jid)) throw new Error('the job has ended, or is with another master');
    },
    giveUp: (id, jid) => dispatcher.giveUp(id, jid),
  };
}

export interface SaltPorts {
  acceptRequester(connection: Connection): void;
  /** Takes a connection that our own link has accepted, and takes it over if it turns out to be Salt's. */
  watchSubscriber(connection: Connection): void;
  tick(): void;
}

/** Lets Salt's minions in on our two ports. Theirs are REQ sockets, and subscribe to something that is not a token. */
export function openSaltPorts(parts: Parts): SaltPorts {
  const link = new SaltLink(hostFor(parts));
  parts.keyRing.onChange((id) => link.evict(id));
  return {
    acceptRequester: (connection) => link.acceptRequester(connection),
    watchSubscriber(connection) {
      const ours = connection.onMessage;
      connection.onMessage = (message) =>
        message[0] === 1 && message.length !== 1 + TOKEN_BYTES
          ? link.acceptSubscriber(connection, message.subarray(1))
          : ours(message);
    },
    tick: () => link.tick(),
  };
}
