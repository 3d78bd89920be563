import { isAbsolute } from 'node:path';
import { type MasterConfig, masterPaths } from '@muster/config';
import { fingerprint } from '@muster/protocol';
import { MusterError, type Plain, t } from '@muster/values';
import { backUp } from '../backup.ts';
import type { Fleet } from '../fleet.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { MasterKeys } from '../keys/master-keys.ts';
import type { Sessions } from '../link/sessions.ts';
import type { Store } from '../store/store.ts';
import { type Runner, runnerDefiner } from './context.ts';

export interface UpkeepParts {
  readonly config: MasterConfig;
  readonly store: Store;
  readonly masterKeys: MasterKeys;
  readonly sessions: Pick<Sessions, 'renewAll'>;
  readonly fleet: Pick<Fleet, 'ids'>;
  readonly keyRing: Pick<KeyRing, 'saltKeyOf'>;
}

const defineRunner = runnerDefiner<UpkeepParts>();

const NAMED_IN_ERROR = 10;

/** Salt's minions know the master by another key, which is not rotated. */
function unawareMinions({ masterKeys, fleet, keyRing }: UpkeepParts): Promise<string[]> {
  return masterKeys.unaware(fleet.ids().filter((id) => !keyRing.saltKeyOf(id)));
}

async function keyStatus(context: UpkeepParts): Promise<Plain> {
  const { masterKeys, config } = context;
  const { current, former } = masterKeys.chain;
  return {
    current: fingerprint(current.publicPem, config.hash_type),
    former: former.map(({ publicPem }) => fingerprint(publicPem, config.hash_type)),
    waiting_for: await unawareMinions(context),
  };
}

export const upkeepRunners: Runner<UpkeepParts>[] = [
  defineRunner({
    name: 'master.key_status',
    summary: "Give the master's fingerprints, and the minions that have not yet met its current key.",
    run: (_args, context) => keyStatus(context),
  }),
  defineRunner({
    name: 'master.rotate_key',
    summary:
      'Give the master a new key. Minions learn it from the former one when they next connect, which is at once if they are present.',
    async run(_args, context) {
      await context.masterKeys.rotate();
      context.sessions.renewAll();
      return keyStatus(context);
    },
  }),
  defineRunner({
    name: 'master.retire_keys',
    summary: 'Destroy the former keys, once every accepted minion has met the current one.',
    params: { force: t.boolean.default(false).about('Do not wait for the others. They will refuse this master.') },
    async run({ force }, context) {
      const unaware = await unawareMinions(context);
      if (unaware.length > 0 && !force) {
        const names = `${unaware.slice(0, NAMED_IN_ERROR).join(', ')}${unaware.length > NAMED_IN_ERROR ? ' and others' : ''}`;
        throw new MusterError(
          'MINIONS_UNAWARE',
          `${names} would be locked out. Wait for them, delete their keys, or give force=True.`,
        );
      }
      await context.masterKeys.retire();
      return keyStatus(context);
    },
  }),
  defineRunner({
    name: 'master.cluster',
    summary: 'List the masters that are running, with which of them leads and how many present minions each holds.',
    async run(_args, { store: { cluster } }) {
      if (!cluster) throw new MusterError('NOT_A_CLUSTER', 'This master has a store of its own');
      const members = await cluster.members();
      return members.map(({ memberId, name, isLeader, present }) => ({
        seat: memberId,
        name,
        leader: isLeader,
        asked: memberId === cluster.memberId,
        present,
      }));
    },
  }),
  defineRunner({
    name: 'master.backup',
    summary: "Copy the store and the master's keys to a new folder, while the master goes on.",
    example: '/var/backups/muster-monday',
    params: { path: t.text.refined('an absolute path', (path) => (isAbsolute(path) ? path : undefined)) },
    run: ({ path }, { store, masterKeys, config }) =>
      backUp(store, masterKeys.chain, masterPaths(config).keyDir, path).then(() => path),
  }),
];
