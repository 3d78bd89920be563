import { troublesAmong } from './aftermath.ts';
import { executions } from './colours.ts';
import { tally } from './history.ts';

const counted = (words) => Object.fromEntries(tally(words.toSorted()));

/** What a run has done, so that its reader can tell how much the checks had to go by. */
export function summaryOf(record) {
  const { history, jobs, capBytes } = record;
  const outcomesOf = (kind) =>
    counted(jobs.filter((job) => job.kind === kind).flatMap(({ outcomes }) => outcomes.map(({ outcome }) => outcome)));
  const onData = [...executions(record)].filter(({ target }) => target.holds);
  const stored = record.rollouts.filter(({ jid }) => jid);
  const spansTrouble = ({ askedAt, overAt }) =>
    troublesAmong(history.faults).some(({ from }) => askedAt < from && from < overAt);
  return {
    faults: counted(history.faults.map(({ role, kind }) => `${role}: ${kind}`)),
    markedJobs: outcomesOf('marked'),
    quickJobs: outcomesOf('quick'),
    highstates: outcomesOf('highstate'),
    targetsOnData: {
      ran: onData.length,
      whileInDoubt: onData.filter(({ verdicts }) => verdicts.includes(false)).length,
    },
    rollouts: {
      ends: counted(stored.map(({ status }) => (status?.ended ? (status.halted_reason ?? 'complete') : 'unread'))),
      commands: record.rolloutMarks.filter(({ word }) => word === 'start').length,
      acrossMasterFaults: stored.filter(spansTrouble).length,
      skipped: counted(stored.flatMap(({ status }) => [...(status?.skipped.values() ?? [])])),
    },
    reactions: history.reactionsStarted.length,
    scheduledRuns: history.scheduledReturns.size,
    store: {
      capKiB: Math.round(capBytes / 1024),
      eventKiB: Math.round(history.eventBytes / 1024),
      jobs: jobs.length,
      evicted: jobs.filter(({ outcomes }) => outcomes.some(({ missedAt }) => missedAt)).length,
    },
    stalledSubscriber: { events: history.trailed.events, gaps: history.trailed.gaps },
    losses: counted(history.changes.filter(({ change }) => change === 'lost').map(({ reason }) => reason)),
    slowestRecoveryMs: Math.round(Math.max(...history.recoveriesMs)),
  };
}
