// The checks on reactors, targets, schedules, secrets, subscribers and the store's cap. Each gives a line for each thing that is wrong.
import { executions } from './colours.ts';
import { tally } from './history.ts';
import { LAST_TRIGGER } from './reactions.ts';

function upToLast(texts) {
  return texts.includes(LAST_TRIGGER) ? texts.slice(0, texts.indexOf(LAST_TRIGGER) + 1) : texts;
}

export function* everyEventHasOneReaction({ history }) {
  const [due, started] = [history.reactionsDue, history.reactionsStarted].map((texts) => tally(upToLast(texts)));
  for (const text of new Set([...due.keys(), ...started.keys()])) {
    const [expected, actual] = [due.get(text) ?? 0, started.get(text) ?? 0];
    if (expected !== actual) yield `"${text}" called for ${expected} reactions, and had ${actual}`;
  }
}

export function* noJobRunsOutsideItsTarget(record) {
  for (const { jid, id, target, verdicts } of executions(record))
    if (!verdicts.includes(true)) yield `${jid} ran on ${id}, which "${target.tgt}" excludes`;
}

export function* noSoundJobIsRefused({ refusals, history }) {
  for (const { target, error, publishedAt, at } of refusals) {
    // The time that a match may take goes on while its master is frozen.
    const isFreeze = ({ role, kind, from, to }) =>
      role === 'master' && kind === 'freeze' && from <= at && publishedAt <= to;
    if (error.code !== 'TARGET_TOO_SLOW' || !history.faults.some(isFreeze)) yield `"${target.tgt}": ${error.message}`;
  }
}

export function* everyScheduledRunReturnsOnce({ history, scheduledMarks }) {
  for (const run of history.unannouncedRuns(scheduledMarks)) yield `The scheduled run ${run} ended, but has no return`;
  for (const [run, count] of history.scheduledReturns)
    if (count > 1) yield `The scheduled run ${run} was announced ${count} times`;
}

export function* noEventShowsASecret({ history }) {
  for (const tag of history.leaks) yield `${tag} has a decrypted value`;
}

export function* aSubscriberResumesWhereItStalled({ history }) {
  for (const { cursor, tag, recorded } of history.trailed.differences)
    yield `It got ${tag} (${cursor}) in place of ${recorded.tag} (${recorded.cursor})`;
}

export function* theStoreEvictsOnlyAtItsCap({ jobs, history, capBytes }) {
  const gone = jobs.filter(({ outcomes }) => outcomes.some(({ missedAt }) => missedAt));
  if (gone.length === 0 && history.eventBytes > capBytes) yield 'The store has evicted no job';
  // Jobs and their rows take more room than their events, but not ten times as much.
  if (gone.length > 0 && history.eventBytes < capBytes / 10)
    yield `${gone.length} jobs have gone from a store with room`;
}
