import { deepEqual } from 'node:assert/strict';
import type { Write } from '../../packages/master/src/store/store.ts';
import { encode, generateIdentity } from '../../packages/protocol/src/index.ts';
import { dict } from '../../packages/values/src/index.ts';
import type { Fleet } from '../../test/support/fleet.ts';
import { type Figure, type Part, timed } from './measure.ts';
import { usersOf } from './pillar.ts';
import { startOnStore } from './store.ts';

/** They make a pillar of 240 KB. */
const USERS = 2000;

const idsOf = (count: number): string[] => Array.from({ length: count }, (_, n) => `m${String(n).padStart(5, '0')}`);

/** Starts a master that has met these minions, none of which runs now. */
function startKnowing(fleet: Fleet, ids: string[], writeFor: (id: string, index: number) => Write): Promise<void> {
  const pem = generateIdentity().publicPem;
  return startOnStore(fleet, ids, (id, index) => [
    { op: 'keys', id, before: {}, after: { own: { id, state: 'accepted', pem } } },
    { op: 'minion', id, address: '', grains: dict({ id, kernel: 'Linux' }) },
    writeFor(id, index),
  ]);
}

export const largeFleet: Part = {
  size: 900,
  unit: 'minions',
  async measure(fleet, size) {
    const ids = idsOf(size);
    const users = usersOf(USERS);
    await startKnowing(fleet, ids, (id, index) => {
      // No two minions have the same users, so nothing that is found for one holds for another.
      const bob = { shell: index % 10 === 0 ? '/bin/bash' : '/bin/sh', home: `/home/${id}` };
      const pillar = encode({ users: { ...users, bob }, role: index % 3 === 0 ? 'web' : 'db', name: id });
      return { op: 'pillar', id, pillar: Uint8Array.from(pillar) };
    });
    const figures: Figure[] = [];
    for (const [note, flag, target, everyNth] of [
      [', first after a start', '-I', 'role:web', 3],
      ['', '-C', 'I@role:web and G@kernel:Linux', 3],
      ['', '-J', 'role:w.b', 3],
      [', first use', '-I', 'users:bob:shell:/bin/bash', 10],
      [', again', '-I', 'users:bob:shell:/bin/bash', 10],
    ] as const) {
      const args = ['--out=json', '--preview-target', flag, target];
      const { figure, stdout } = await timed(fleet, `\`${flag} '${target}'\`${note}`, 'salt', args);
      deepEqual(
        JSON.parse(stdout),
        ids.filter((_, index) => index % everyNth === 0),
      );
      figures.push(figure);
    }
    return figures;
  },
};

export const largeMine: Part = {
  size: 200,
  unit: 'minions',
  async measure(fleet, size) {
    const ids = idsOf(size);
    const published = (id: string) => usersOf(30, id);
    await startKnowing(fleet, ids, (id) => ({
      op: 'mine',
      id,
      entry: { name: 'users', value: dict(published(id)), allow_tgt_type: 'glob' },
    }));
    const get = async (work: string, target: string, found: string[]): Promise<Figure> => {
      const { figure, stdout } = await timed(fleet, work, 'salt-run', ['--out=json', 'mine.get', target, 'users']);
      deepEqual(JSON.parse(stdout), Object.fromEntries(found.map((id) => [id, published(id)])));
      return figure;
    };
    await get('to warm up', 'm00001', ['m00001']);
    return [await get('`mine.get` of one', 'm00007', ['m00007']), await get('`mine.get` of all, 4 KB each', '*', ids)];
  },
};
