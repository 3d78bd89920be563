import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** A master whose callers hardly wait for a minion that has left. */
export const IMPATIENT = { timeout: 0.1, gather_job_timeout: 0.1 };
export const JOURNAL = 'a/var/cache/salt/minion/muster/journal';

/** A job on minion `a` that leaves a mark each time it starts, and ends when it is released. */
export async function heldJob(fleet, expect, name = 'job') {
  const marks = () =>
    existsSync(fleet.path(name)) ? readFileSync(fleet.path(name), 'utf8').split('\n').length - 1 : 0;
  const file = fleet.path(name);
  const jid = await fleet.publish(
    'a',
    'cmd.run',
    `echo >>${file}; until [ -e ${file}.go ]; do sleep 0.05; done; echo done`,
  );
  const outcome = async () => (await fleet.runner('jobs.outcomes', jid)).a;
  await expect.poll(marks).toBe(1);
  await expect.poll(outcome).toBe('running');
  const pid = (await fleet.runner('jobs.active'))[jid].Running[0].a;
  return { jid, pid, marks, outcome, release: () => fleet.write(`${name}.go`, '') };
}

export async function expectReturnedOnce(fleet, expect, job, outcome = 'returned') {
  await expect.poll(job.outcome).toBe(outcome);
  await expect.poll(() => readdirSync(fleet.path(JOURNAL))).toEqual([]);
  await fleet.catchUp();
  expect(fleet.tagged(`salt/job/${job.jid}/ret/a`)).toHaveLength(1);
  expect(job.marks()).toBe(1);
  return (await fleet.runner('jobs.lookup_jid', job.jid)).a;
}
