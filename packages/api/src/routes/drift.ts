import { authoriseJob, checkTarget, driftReach } from '@muster/access';
import { callOf, DRIFT_STATUSES, minionId } from '@muster/protocol';
import { codeOf, type Dict, dict, type InferRecord, MusterError, t } from '@muster/values';
import { checkEnabled } from '../commands/enabled.ts';
import { chunksOf, TARGET, targetOf } from '../commands/lowstate.ts';
import type { Caller } from '../context.ts';
import { type Route, route } from '../http/route.ts';

type Query = InferRecord<typeof TARGET>;

const targetOrAll = (query: Query) => targetOf({ ...query, tgt: query.tgt ?? '*' });

/** The minions of the target whose records the user may see. */
async function visibleMinions(
  { rights, client }: Caller,
  query: Query,
): Promise<{ minions: string[]; undecided: string[] }> {
  const target = targetOrAll(query);
  await checkTarget(rights, target);
  const [reach, { minions, undecided }] = await Promise.all([driftReach(rights), client.resolve(target)]);
  return { minions: minions.filter(reach.has), undecided: undecided.filter(reach.has) };
}

/** A check is allowed as the runner that makes one is, or else as its job would be. */
async function allowedCheck(caller: Caller, query: Query) {
  const { rights, client, user, owner, origin } = caller;
  const target = targetOrAll(query);
  if (rights.may('runner', 'drift.check')) {
    await checkTarget(rights, target);
    return { ...target, user, origin };
  }
  const asked = { target, calls: [callOf('state.apply', [], dict({ test: true }))], ret_kwargs: undefined };
  const { minions, undecided, within } = await authoriseJob(caller, asked, (each) => client.resolve(each));
  return { ...target, user, owner, origin, within, among: [...minions, ...undecided] };
}

export const driftRoutes: Route[] = [
  route(
    { method: 'GET', path: '/muster/drift', summary: 'Say how each minion stands with its states.', query: TARGET },
    async ({ parts, query }, { caller }) => {
      // Read first, so that a subscriber who starts there misses no change.
      const cursor = await caller.client.eventCursor();
      const entries = await parts.master.call('drift.minions', {
        ...(await visibleMinions(caller, query)),
        states: false,
      });
      const minions = [...entries].map(([id, entry]): Dict => new Map([['id', id], ...t.dict.read(entry)]));
      const counts = DRIFT_STATUSES.map(
        (status) => [status, minions.filter((each) => each.get('status') === status).length] as const,
      );
      return { counts: new Map(counts), minions, cursor };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/drift/minions/:id',
      summary: "Give a minion's drift record, with its changes.",
      query: { id: minionId },
    },
    async ({ parts, query: { id } }, { caller }) => {
      const selection = await visibleMinions(caller, { tgt: [id], tgt_type: 'list', delimiter: ':' });
      const entry = (await parts.master.call('drift.minions', { ...selection, states: true })).get(id);
      if (!entry) throw new MusterError('NO_SUCH_MINION', `There is no accepted minion ${id}`);
      return new Map([['id', id], ...t.dict.read(entry)]);
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/drift/states',
      summary: 'List the states that differ, each with its minions grouped by how they differ.',
      query: { ...TARGET, key: t.text.optional().about('Only the state with this `key`, with more of its variants.') },
    },
    async ({ parts, query }, { caller }) =>
      parts.master.call('drift.states', { ...(await visibleMinions(caller, query)), key: query.key }),
  ),
  route(
    { method: 'GET', path: '/muster/drift/history', summary: "Give the fleet's counts over time, oldest first." },
    async ({ parts }, { caller }) => {
      if (!(await driftReach(caller.rights)).isAll)
        throw new MusterError('NOT_ALLOWED', 'The history is for users who may see the drift of every minion');
      return { points: await parts.master.call('drift.history', {}) };
    },
  ),
  route(
    {
      method: 'POST',
      path: '/muster/drift/checks',
      summary: 'Start a dry highstate that gives way to real runs.',
      body: TARGET,
    },
    async ({ parts, body, reply }, { caller }) => {
      checkEnabled(parts, 'local_async');
      const request = await allowedCheck(caller, t.record(TARGET).read(chunksOf(body ?? dict())[0]));
      const job = await parts.master.call('drift.check', request).catch((error: unknown) => {
        throw codeOf(error) === 'NO_MATCH' ? new MusterError('INVALID_TARGET', 'No minions matched the target') : error;
      });
      reply.code(202);
      return job;
    },
  ),
];
