// The masters of a cluster talk to each other only through their store. Each minion has one holder: the master at which
// it last signed in, which tracks its presence and delivers its jobs. Every commit leaves notices, and this file
// applies them to what this master has in memory, such as by taking a minion over or by sending its own minions a job
// that another master has stored. `claims.ts` makes a master the holder at a sign-in.
import type { Logger } from '@muster/config';
import type { Outcome } from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import { type MasterKeys, SHARED_KEYS_MARK } from '../keys/master-keys.ts';
import type { Sessions } from '../link/sessions.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Presence } from '../presence/presence.ts';
import type { Rollouts } from '../rollouts/rollouts.ts';
import type { Cluster } from '../store/cluster.ts';
import type { Notice } from '../store/notices.ts';
import type { Claims } from './claims.ts';

interface Parts {
  readonly presence: Pick<Presence, 'takeOver' | 'learn' | 'departed'>;
  readonly dispatcher: Pick<Dispatcher, 'restore' | 'handOver' | 'takeShare' | 'withdraw'>;
  readonly rollouts: Pick<Rollouts, 'noteMark'>;
  readonly sessions: Pick<Sessions, 'daemon' | 'renewAll'>;
  readonly keyRing: Pick<KeyRing, 'isAccepted'>;
  readonly masterKeys: Pick<MasterKeys, 'chain' | 'agreeWithCluster'>;
  readonly fleet: Pick<Fleet, 'learn'>;
  readonly pillars: Pick<Pillars, 'copies'>;
  readonly log: Logger;
}

async function takeOver(
  { id, isPresent, open }: Notice<'holder'>,
  { presence, dispatcher, keyRing }: Parts,
): Promise<void> {
  presence.takeOver(id, isPresent);
  await dispatcher.restore(open.map((progress) => ({ ...progress, id, settled: false })));
  if (!keyRing.isAccepted(id)) presence.departed(id, 'key_removed');
}

function handOver({ id, isPresent }: Notice<'holder'>, { presence, dispatcher, sessions }: Parts): void {
  sessions.daemon(id)?.end('dismissed');
  dispatcher.handOver(id);
  presence.learn(id, isPresent);
}

async function takeNewKeys({ masterKeys, sessions, log }: Parts): Promise<void> {
  const before = masterKeys.chain.current.publicPem;
  await masterKeys
    .agreeWithCluster()
    .catch((error) => log.error(`The cluster's new key was not taken: ${messageOf(error)}`));
  if (masterKeys.chain.current.publicPem !== before) sessions.renewAll();
}

/** Keeps what this master has in memory in step with the cluster. */
export function followCluster(cluster: Cluster, claims: Claims, parts: Parts): Promise<void> {
  const { presence, dispatcher, fleet, pillars } = parts;
  const shareOf = (ids: readonly string[], outcome: Outcome) =>
    ids.filter((id) => cluster.holds(id)).map((id) => ({ id, outcome }));
  return cluster.follow(async (notice) => {
    switch (notice.type) {
      case 'holder':
        if (cluster.holds(notice.id)) await takeOver(notice, parts);
        else handOver(notice, parts);
        break;
      case 'presence':
        if (!cluster.holds(notice.id)) presence.learn(notice.id, notice.isPresent);
        break;
      case 'job':
        await dispatcher.takeShare(notice.jid, [...shareOf(notice.sent, 'sent'), ...shareOf(notice.held, 'held')]);
        break;
      case 'withdrawal':
        dispatcher.withdraw(notice.jid, notice.ids);
        break;
      case 'minion':
        fleet.learn(notice.id, notice);
        break;
      case 'pillar':
        pillars.copies.learn(notice.id, notice.pillar);
        break;
      case 'forgetMinion':
        fleet.learn(notice.id, undefined);
        pillars.copies.learn(notice.id, undefined);
        break;
      case 'mark':
        if (notice.name === SHARED_KEYS_MARK) void takeNewKeys(parts);
        else parts.rollouts.noteMark(notice.name);
        break;
      case 'probe':
        void claims.answer(notice);
        break;
      case 'answer':
        claims.takeAnswer(notice);
        break;
    }
  });
}
