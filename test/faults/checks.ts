// Each check gives a line for each thing that is wrong.
import { dumpJson } from '@muster/client';
import { AFTERMATH_MS, GRACE_MS, newsDueBy, troublesAmong } from './aftermath.ts';

const RECOVERY_MS = 10_000;

const NEVER_RAN = ['not_connected', 'not_delivered', 'expired', 'evicted'];
const REFUSED = ['undecided', 'not_matched'];

const shown = (result) => dumpJson(result?.return ?? null).slice(0, 1000);

export function* noJobRunsTwice({ marks, scheduledMarks }) {
  for (const [id, counts] of [...marks, ...scheduledMarks])
    for (const [line, count] of counts) if (count > 1) yield `${id} wrote "${line}" ${count} times`;
}

export function* everyReturnIsStoredOnce({ jobs, marks, history, confirmed }) {
  const byNumber = new Map(jobs.map((job) => [job.number, job]));
  if (byNumber.size !== jobs.length) yield 'A job was stored twice';
  for (const [number, jid] of confirmed)
    if (byNumber.get(number)?.jid !== jid) yield `The confirmed job ${jid} is not stored`;
  for (const [id, counts] of marks) {
    for (const line of counts.keys()) {
      const [word, number] = line.split(' ');
      const job = byNumber.get(Number(number));
      const stored = job?.outcomes.find((each) => each.id === id);
      if (!stored) yield `${id} wrote "${line}" for a job that is not stored as its own`;
      // A power cut can fall between the job's last line and its return reaching the disk.
      else if (word === 'end' && stored.outcome !== 'returned' && !history.wasCutOff(id, job.jid)) {
        yield `${job.jid} finished on ${id}, but is ${stored.outcome}: ${shown(stored.result)}`;
      }
    }
  }
  for (const { jid, outcomes } of jobs) {
    for (const { id, result } of outcomes) {
      const events = history.returnEvents.get(`salt/job/${jid}/ret/${id}`)?.length ?? 0;
      if (events !== (result ? 1 : 0)) yield `${jid} on ${id} has ${result ? 'a' : 'no'} return and ${events} events`;
    }
  }
  for (const [tag, { length }] of history.returnEvents) if (length > 1) yield `${tag} was announced ${length} times`;
}

/** A state run needs its master and its disk as it goes, so a fault of either can fail it. */
function wasDisturbed({ history, failoverMs }, { jid, publishedAt }, id) {
  const endedAt = history.returnEvents.get(`salt/job/${jid}/ret/${id}`)?.[0].at;
  return history.faults.some(
    (fault) =>
      (fault.id === id || fault.role !== 'minion') &&
      fault.kind !== 'clock jump' &&
      fault.from <= endedAt &&
      publishedAt <= fault.to + AFTERMATH_MS + failoverMs,
  );
}

function matchesWhatHappened(record, job, { id, outcome, result }) {
  const { jid, number, kind, target, publishedAt } = job;
  const [started, ended] = ['start', 'end'].map((word) => record.marks.get(id).has(`${word} ${number}`));
  if (kind === 'highstate' && outcome === 'returned') return started && ended;
  if (kind === 'highstate' && outcome === 'failed') return !ended && wasDisturbed(record, job, id);
  if (outcome === 'returned') return result.return === String(number) && (kind === 'quick' || (started && ended));
  if (REFUSED.includes(outcome)) return !started && target.holds !== undefined;
  if (NEVER_RAN.includes(outcome)) return !started;
  if (outcome === 'failed') return !started && String(result.return).startsWith('The minion did not run the job');
  const daemonEnded = record.history.faults.some(
    (fault) => fault.id === id && fault.endsDaemon && fault.to >= publishedAt,
  );
  // Quick returns and refusals are not journalled, so they end with their daemon.
  if (outcome === 'lost') return !started && daemonEnded;
  // Without a power cut, only a job that its daemon had not yet started is interrupted.
  return outcome === 'interrupted' && (record.history.wasCutOff(id, jid) || (!started && daemonEnded));
}

export function* everyOutcomeIsTrue(record) {
  for (const job of record.jobs) {
    for (const each of job.outcomes) {
      if (!matchesWhatHappened(record, job, each))
        yield `${job.jid} (${job.number}) on ${each.id} is ${each.outcome}${each.missedAt ? ', and gone' : ''}: ${shown(each.result)}`;
    }
  }
}

/** In a cluster, each time but that of a goodbye is longer by `failoverMs`. */
export function* presenceIsRight({ history: { faults, changes, samples, answers }, failoverMs }) {
  const troubles = troublesAmong(faults);
  const graceMs = GRACE_MS + failoverMs;
  const isSteady = (from, to) => !troubles.some((trouble) => trouble.from <= to && from <= trouble.to + graceMs);
  const wasInTrouble = (id, at) =>
    faults.some((fault) => fault.id === id && fault.to < at && at < fault.to + AFTERMATH_MS);
  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

  const last = new Map();
  for (const { at, id, change, reason } of changes) {
    if (change === (last.get(id)?.change ?? 'lost')) yield `${id} was ${change} twice in a row, at ${seconds(at)}`;
    last.set(id, { change });
    if (change !== 'lost') continue;
    const causes = faults.filter(
      (fault) => (fault.id === id ? !fault.isHarmless : fault.cutsEveryone) && fault.from <= at,
    );
    if (!causes.some((cause) => at <= newsDueBy(cause, troubles, failoverMs)))
      yield `${id} was healthy, but lost (${reason}) at ${seconds(at)}`;
  }

  for (const { from, to, present } of samples) {
    for (const { id, kind, since, to: end, lostWithinMs, saysGoodbye } of faults) {
      // A minion that was not connected at the time cannot say goodbye.
      const dueMs = lostWithinMs + (saysGoodbye && !wasInTrouble(id, since) ? 0 : failoverMs);
      const isDue = from > since + dueMs && to < end && isSteady(since, to);
      if (isDue && present.includes(id))
        yield `${id} was present ${seconds(from - since)} into its fault (${kind}), at ${seconds(from)}`;
    }
  }

  if (answers.length === 0) yield 'No answer of the runner was seen on the bus';
  const askedAt = new Map(samples.map(({ jid, from }) => [jid, from]));
  for (const { at, jid, present, announced } of answers) {
    // Another master may store a change between the runner's answer and its event.
    const wasOvertaken = (id) =>
      failoverMs > 0 &&
      changes.some((change) => change.id === id && change.at >= (askedAt.get(jid) ?? 0) && change.at <= at);
    const disputed = [...present, ...announced].filter(
      (id) => present.includes(id) !== announced.includes(id) && !wasOvertaken(id),
    );
    if (disputed.length > 0) yield `The runner and the events disagree on ${disputed} at ${seconds(at)}`;
  }
}

export function* theFleetRecovers({ history }) {
  for (const ms of history.recoveriesMs)
    if (ms > RECOVERY_MS) yield `The whole fleet answered only after ${Math.round(ms)} ms`;
}

export function* daemonsEndOnlyAsExpected({ history }) {
  yield* history.complaints;
}
