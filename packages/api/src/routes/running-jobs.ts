import { isOpen, jobId, minionId } from '@muster/protocol';
import { codeOf, compareText, str, t } from '@muster/values';
import { checkEnabled, MINION_CLIENTS } from '../commands/enabled.ts';
import { chunksOf } from '../commands/lowstate.ts';
import type { Caller } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { authoriseStop } from '../jobs/control.ts';
import { FOLLOW } from '../jobs/summary.ts';
import { existingJob, findJob, noSuchJob, viewOf } from '../jobs/visible.ts';

const MAX_FOLLOWED = 50;
const FOLLOW_WAIT_MS = 5000;

const following = {
  minions: t
    .list(minionId)
    .refined(`a list of up to ${MAX_FOLLOWED} minion ids`, (ids) => (ids.length <= MAX_FOLLOWED ? ids : undefined)),
};

/** Gives those that have said in time that they will send their output. */
async function askToFollow({ client }: Caller, jid: string, tgt: string[]): Promise<string[]> {
  const agreed: string[] = [];
  try {
    const asking = await client.publish({ tgt, tgt_type: 'list', calls: [{ fun: FOLLOW, arg: [jid] }] });
    for await (const { id, result } of client.follow(asking.jid, { signal: AbortSignal.timeout(FOLLOW_WAIT_MS) }))
      if (result?.return === true) agreed.push(id);
  } catch (error) {
    if (codeOf(error) !== 'NO_MATCH') throw error;
  }
  return agreed.sort(compareText);
}

export const runningJobRoutes: Route[] = [
  route(
    {
      method: 'POST',
      path: '/muster/jobs/:jid/follow',
      summary: 'Have minions that are running a job fire its output as events, from the beginning.',
      query: { jid: jobId },
      body: following,
    },
    async ({ parts, query: { jid }, body }, { caller }) => {
      checkEnabled(parts, ...MINION_CLIENTS);
      const { minions } = t.record(following).read(chunksOf(body)[0]);
      const { outcomes } = await existingJob(parts, caller.rights, jid);
      const running = minions.filter((id) => outcomes.get(id) === 'running');
      return { following: running.length > 0 ? await askToFollow(caller, jid, running) : [] };
    },
  ),
  route(
    {
      method: 'POST',
      path: '/muster/jobs/:jid/stop',
      summary: 'End a job wherever it is still open, and say where that worked.',
      query: { jid: jobId },
    },
    async ({ parts, query: { jid } }, { caller }) => {
      const { rights, user, owner, origin } = caller;
      const found = await findJob(parts, jid);
      const seen = found && (rights.owns(found.job) ? found : await viewOf(found, rights));
      if (!seen) throw noSuchJob(jid);
      const among = await authoriseStop(parts, caller, seen);
      const answer = await parts.master.call('jobs.stop', { jid, among, user, owner, origin });
      const tried = new Set(among ?? seen.outcomes.keys());
      const forbidden = [...seen.outcomes]
        .filter(([id, outcome]) => !tried.has(id) && (isOpen(outcome) || outcome === 'held' || outcome === 'lost'))
        .map(([id]) => [id, `${user} may not run saltutil.kill_job on it.`] as const);
      return {
        stopped: answer.stopped.filter((id) => seen.outcomes.has(id)),
        not_stopped: new Map([...[...answer.not_stopped].filter(([id]) => seen.outcomes.has(str(id))), ...forbidden]),
      };
    },
  ),
];
