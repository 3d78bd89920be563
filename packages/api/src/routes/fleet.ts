import { checkTarget, type TargetExpression } from '@muster/access';
import { minionId } from '@muster/protocol';
import { MusterError, type Plain, t } from '@muster/values';
import { chunksOf, TARGET, targetOf } from '../commands/lowstate.ts';
import { selectionOf } from '../commands/selection.ts';
import type { Caller } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { lastHighstate } from '../jobs/highstate.ts';
import { limit } from './paging.ts';

const EVERY_MINION = { tgt: '*', tgt_type: 'glob', delimiter: ':' };

const timeOf = (ms: number): string => new Date(ms).toISOString();

async function preview({ rights, client }: Caller, target: TargetExpression): Promise<Plain> {
  await checkTarget(rights, target);
  const [known, selected] = await Promise.all([rights.known(), client.resolve(target)]);
  const minions = selected.minions.filter(known.has);
  return {
    minions,
    present: selected.present.filter(known.has),
    missing: selected.missing.filter(known.has),
    undecided: selected.undecided.filter(known.has),
    selection: selectionOf(minions),
  };
}

/** One that the user may not know of does not exist. */
async function knownMinion({ rights, client }: Caller, id: string): Promise<{ present: boolean }> {
  const { minions, present } = await client.resolve({ tgt: [id], tgt_type: 'list' });
  if (minions.length === 0 || !(await rights.known()).has(id))
    throw new MusterError('NO_SUCH_MINION', `There is no accepted minion ${id}`);
  return { present: present.length > 0 };
}

export const fleetRoutes: Route[] = [
  route(
    { method: 'GET', path: '/presence', summary: 'Say who is present now, since when, and why.', query: TARGET },
    async ({ parts, query }, { caller }) => {
      const target = targetOf({ ...query, tgt: query.tgt ?? '*' });
      await checkTarget(caller.rights, target);
      const [known, { minions: all, cursor }] = await Promise.all([
        caller.rights.known(),
        parts.master.call('presence.read', target),
      ]);
      const minions = all.filter(({ id }) => known.has(id));
      const ids = (isPresent: boolean): string[] =>
        minions.filter(({ present }) => present === isPresent).map(({ id }) => id);
      return {
        present: ids(true),
        lost: ids(false),
        minions: minions.map(({ last, ...minion }) => ({
          ...minion,
          since: last ? timeOf(last.at) : null,
          reason: last?.reason ?? null,
        })),
        cursor,
      };
    },
  ),
  route(
    { method: 'GET', path: '/muster/target', summary: 'Say whom a job for this target would reach.', query: TARGET },
    ({ query }, { caller }) => preview(caller, targetOf(query)),
  ),
  route(
    {
      method: 'POST',
      path: '/muster/target',
      summary: 'The same, for a target that is too long for a URL.',
      body: TARGET,
    },
    ({ body }, { caller }) => preview(caller, targetOf(t.record(TARGET).read(chunksOf(body)[0]))),
  ),
  route(
    {
      method: 'GET',
      path: '/presence/history',
      summary: 'List arrivals and losses, newest first.',
      query: { id: minionId.optional(), limit },
    },
    async ({ parts: { master }, query: { id, limit: most } }, { caller }) => {
      const known = await caller.rights.known();
      const wanted =
        id === undefined ? (known.isAll ? undefined : (await caller.client.resolve(EVERY_MINION)).minions) : [id];
      const changes = await master.call('presence.history', { ids: wanted?.filter(known.has), limit: most });
      return { changes: changes.map(({ at, ...change }) => ({ ...change, time: timeOf(at) })) };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/minions/:id',
      summary: 'Give the grains that a minion last reported. Null without the right to `grains.items`.',
      query: { id: minionId },
    },
    async ({ parts, query: { id } }, { caller }) => {
      const { rights } = caller;
      const { present } = await knownMinion(caller, id);
      const mayRead = rights.may('runner', 'cache.grains') || (await rights.reachOfFunction('grains.items')).has(id);
      return {
        id,
        present,
        grains: mayRead ? await parts.master.call('minions.grains', { id }) : null,
      };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/minions/:id/highstate',
      summary: "Give a minion's newest whole highstate that was no dry run.",
      query: { id: minionId },
    },
    async ({ parts, query: { id } }, { caller }) => {
      await knownMinion(caller, id);
      return lastHighstate(parts, caller.rights, id);
    },
  ),
  route(
    { method: 'GET', path: '/muster/functions', summary: 'Give the manual of each built-in function.' },
    ({ parts }) => parts.catalogue.manual,
  ),
];
