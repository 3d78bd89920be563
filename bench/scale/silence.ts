// How soon a real minion among the swarm is lost when it falls silent, and whether a lossy link loses any.
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../../packages/client/src/public.ts';
import { shell } from '../../test/faults/network.ts';
import { seconds } from './measure.ts';
import { countLosses, type Site } from './site.ts';

/** How long after its first echo each minion falls silent. The worst times are just after an echo or a keepalive probe. */
const PHASES_MS = [0, 1000, 2100, 4200];
const PATIENCE_MS = 120_000;
/** Longer than it takes to lose a minion whose last heartbeat fell into the time of loss. */
const AFTERMATH_MS = 5000;

type Minion = ReturnType<Site['fleet']['launchMinion']>;
/** Silences a minion that connects from `address`. */
type Fault = (minion: Minion, address: string) => unknown;

/** Does `act`, and gives the reason of the change of presence that follows. */
async function reasonAfter(client: Client, id: string, change: string, act: () => unknown): Promise<unknown> {
  const since = await client.eventCursor();
  await act();
  const signal = AbortSignal.timeout(PATIENCE_MS);
  for await (const { data } of client.events({ tag: `muster/presence/${id}/${change}`, since, signal }))
    return data.get('reason');
  throw new Error(`${id} was never ${change}`);
}

/** The worst of one round for each phase, in seconds. The rounds overlap, each with a minion of its own. */
async function worstUntilLost({ fleet }: Site, client: Client, name: string, fault: Fault): Promise<number> {
  const rounds: Promise<number>[] = [];
  for (const [index, phaseMs] of PHASES_MS.entries()) {
    const [id, address] = [`${name}-${index}`, `127.0.1.${index + 1}`];
    await reasonAfter(client, id, 'new', () => fleet.launchMinion(id, { source_address: address }));
    const minion = fleet.minions[id];
    const round = async (): Promise<number> => {
      await delay(phaseMs);
      const silence = () => fault(minion, address);
      const elapsed = await seconds(async () =>
        assert.equal(await reasonAfter(client, id, 'lost', silence), 'silence'),
      );
      await minion.stop('SIGKILL');
      return elapsed;
    };
    rounds.push(round());
  }
  return Math.max(...(await Promise.all(rounds)));
}

/** Drops packets as they arrive, since a sender would be told of one that is dropped as it leaves. */
async function filtering<T>(work: (drop: (match: string) => Promise<unknown>) => Promise<T>): Promise<T> {
  assert(process.env.MUSTER_ISOLATED, 'Packets are dropped only in a network namespace of our own');
  await shell(`nft add table ip bench; nft add chain ip bench input '{ type filter hook input priority 0; }'`);
  try {
    return await work((match) => shell(`nft add rule ip bench input ${match} drop`));
  } finally {
    await shell('nft delete table ip bench');
  }
}

export function frozenUntilLost(site: Site, client: Client): Promise<number> {
  return worstUntilLost(site, client, 'frozen', (minion) => minion.signal('SIGSTOP'));
}

export function cutOffUntilLost(site: Site, client: Client): Promise<number> {
  return filtering((drop) =>
    worstUntilLost(site, client, 'cut', (_minion, address) =>
      Promise.all([drop(`ip saddr ${address}`), drop(`ip daddr ${address}`)]),
    ),
  );
}

/** How many minions are lost while every link drops `percent` of its packets in each direction. */
export async function lossesOnLossyLinks(client: Client, percent: number, forSeconds: number): Promise<number> {
  const before = await countLosses(client);
  await filtering(async (drop) => {
    await drop(`meta l4proto tcp numgen random mod 100 lt ${percent}`);
    await delay(forSeconds * 1000);
  });
  await delay(AFTERMATH_MS);
  return (await countLosses(client)) - before;
}
