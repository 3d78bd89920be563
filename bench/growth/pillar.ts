import { deepEqual, equal, ok } from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Fleet } from '../../test/support/fleet.ts';
import { type Figure, MINION, type Part, startPair, timed } from './measure.ts';

const USERS_PER_SECRET = 50;

/** About 120 bytes each. `mark` makes them differ from those of another call. */
export function usersOf(count: number, mark = ''): Record<string, Record<string, string | number | string[]>> {
  const user = (name: string, uid: number) => ({
    uid,
    shell: '/bin/sh',
    home: `/home/${name}`,
    groups: ['staff', `team${uid % 40}`],
    fullname: `Account ${uid} of the directory${mark}`,
  });
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`user${n}`, user(`user${n}`, 2000 + n)]));
}

function usersFile(count: number): string {
  const lines = Object.entries(usersOf(count)).map(([name, user]) => `  ${name}: ${JSON.stringify(user)}\n`);
  return `users:\n${lines.join('')}`;
}

function pemFile(): string {
  const body = randomBytes(2352).toString('base64').replace(/.{64}/g, '$&\n');
  return `-----BEGIN PRIVATE KEY-----\n${body}-----END PRIVATE KEY-----\n`;
}

async function refresh(fleet: Fleet, work: string, users: number): Promise<Figure> {
  const { figure } = await timed(fleet, work, 'salt', ['-t', '600', MINION, 'saltutil.refresh_pillar']);
  equal((await fleet.job(MINION, 'pillar.get', `users:user${users - 1}:uid`))[MINION].return, 1999 + users);
  return figure;
}

export const largePillar: Part = {
  size: 5000,
  unit: 'users',
  async measure(fleet, size) {
    await startPair(fleet);
    fleet.write('pillar/top.sls', "base: {'*': [users]}");
    fleet.write('pillar/users.sls', usersFile(size));
    return [await refresh(fleet, '`saltutil.refresh_pillar`', size)];
  },
};

export const manySecrets: Part = {
  size: 100,
  unit: 'PEM files',
  async measure(fleet, size) {
    const sk_file = fleet.path('nacl');
    await startPair(fleet, { 'nacl.config': { sk_file, pk_file: `${sk_file}.pub` } });
    await fleet.runner('nacl.keygen', sk_file);
    const pems = Array.from({ length: size }, pemFile);
    const boxes: string[] = await Promise.all(pems.map((pem) => fleet.runner('nacl.enc', pem)));
    fleet.write('pillar/top.sls', "base: {'*': [users, keys]}");
    fleet.write('pillar/users.sls', usersFile(size * USERS_PER_SECRET));
    fleet.write('pillar/keys.sls', `#!yaml|nacl\nkeys:\n${boxes.map((box) => `  - NACL[${box}]\n`).join('')}`);
    const refreshed = await refresh(fleet, 'the same, encrypted, with 50 users each', size * USERS_PER_SECRET);

    const bundle = fleet.path('bundle.pem');
    fleet.write('bundle.pem', 'old\n');
    fleet.write('salt/bundle.pem', "{{ pillar['keys'] | join }}");
    fleet.write('salt/bundle.sls', `${bundle}: {file.managed: [source: 'salt://bundle.pem', template: jinja]}`);
    const args = ['-t', '600', MINION, 'state.apply', 'bundle'];
    const { figure, stdout } = await timed(fleet, '`state.apply` whose diff holds them all', 'salt', args);
    deepEqual(readFileSync(bundle, 'utf8'), pems.join(''));
    ok(stdout.includes('+**********') && !/\+[\w+/]{64}/.test(stdout), 'the diff is not masked');
    return [refreshed, figure];
  },
};
