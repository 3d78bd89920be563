import { once } from 'node:events';
import { join } from 'node:path';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { type Logger, type MinionConfig, minionConfigFromOpts, silentLogger } from '@muster/config';
import { grainsFor } from '@muster/custom';
import { allowSockets, type SwarmMinion, startSwarmMinion } from '@muster/minion';
import { quickTables } from '@muster/modules';
import { descriptorLimit } from '@muster/protocol';
import { dict, messageOf } from '@muster/values';
import { keyPairOf } from './keys.ts';
import type { Member, Share, ShareReport } from './plan.ts';
import { turnsFor } from './turns.ts';

const REPORT_MS = 250;
const GROUPS = 10;
/** Real minions each have a processor. These would keep one another waiting until all of them timed out. */
const SIGN_INS_AT_ONCE = 32;

/** Nothing is read from this machine's own minion. All share the folder, and so the master's pinned key. */
function sharedConfig({ folder, masters, masterFinger }: Share): MinionConfig {
  return minionConfigFromOpts(
    dict({
      id: 'swarm',
      conf_file: join(folder, 'minion'),
      pki_dir: folder,
      cachedir: folder,
      sock_dir: folder,
      master: masters,
      master_finger: masterFinger,
      rejected_retry: true,
      enable_fqdns_grains: false,
    }),
  );
}

function configOf(shared: MinionConfig, { id }: Member): MinionConfig {
  return { ...shared, id, opts: new Map(shared.opts).set('id', id) };
}

/** Takes the minion's id out of each message, so that the same trouble on thousands of minions is reported once. */
function troubleLogger(id: string, troubles: Set<string>): Logger {
  const note = (first: object | string, message?: string): void => {
    const text = message ?? String(first);
    if (!text.startsWith('Connected')) troubles.add(text.replace(id, () => id.replace(/(.*-)\d+$/, "'$1*'")));
  };
  return { ...silentLogger, warn: note, error: note, fatal: note };
}

/** The life of one process of a swarm. It ends when its parent lets go of it, or dies. */
export async function runShare(): Promise<void> {
  const released = once(process, 'disconnect');
  const [share] = (await once(process, 'message')) as [Share];
  const minions: SwarmMinion[] = [];
  const troubles = new Set<string>();
  const report = (failure?: string): void => {
    const connected = minions.filter((minion) => minion.isConnected()).length;
    const news: ShareReport = { connected, troubles: [...troubles], failure };
    if (process.connected) process.send?.(news, () => {});
    troubles.clear();
  };
  setInterval(report, REPORT_MS);
  try {
    allowSockets(descriptorLimit());
    const shared = sharedConfig(share);
    const tables = quickTables();
    const takeTurn = turnsFor(SIGN_INS_AT_ONCE);
    const machine = await grainsFor(shared, silentLogger);
    for (const member of share.members) {
      if (!process.connected) break;
      const { id, number, key } = member;
      const minion = startSwarmMinion({
        config: configOf(shared, member),
        identity: keyPairOf(key),
        grains: new Map([...machine, ...dict({ id, swarm_number: number, swarm_group: number % GROUPS })]),
        tables,
        takeTurn,
        log: troubleLogger(id, troubles),
      });
      minion.ended.catch((error) => report(messageOf(error)));
      minions.push(minion);
      await yieldToLoop();
    }
  } catch (error) {
    report(messageOf(error));
  }
  await released;
  await Promise.all(minions.map((minion) => minion.stop()));
}
