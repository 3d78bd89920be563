// The checks on rollouts. They go by the minions' own marks, and each gives a line for each thing that is wrong.
import { newsDueBy, troublesAmong } from './aftermath.ts';
import { tally } from './history.ts';
import { flightsOf } from './rollout-marks.ts';

/** A connection that a fault has doomed may still carry a job for this long. */
const SETTLING_MS = 2000;

/** The rollouts with their flights. `status` is the one at the end, if that could be read. */
function* rolloutsOf({ rollouts, rolloutMarks }) {
  for (const rollout of rollouts) {
    const status = rollout.status?.ended ? rollout.status : undefined;
    const name = `Rollout ${rollout.number} (${rollout.jid})`;
    yield { ...rollout, name, status, flights: flightsOf(rolloutMarks, rollout.number) };
  }
}

/** Whether the minion answered a job that began after one time, before another. */
function answeredBetween({ jobs, history }, id, from, to) {
  return jobs.some(
    ({ jid, publishedAt }) => publishedAt > from && history.returnEvents.get(`salt/job/${jid}/ret/${id}`)?.[0].at < to,
  );
}

/** Whether the minion had a fault of its own, or a cut link, during the rollout, or had not yet got over one. */
function hadFault(record, { askedAt, overAt = Number.POSITIVE_INFINITY }, id) {
  const { faults } = record.history;
  return faults.some(
    (fault) =>
      (fault.id === id ? fault.kind !== 'clock jump' : fault.cutsEveryone) &&
      fault.from <= overAt &&
      askedAt <= newsDueBy(fault, troublesAmong(faults), record.failoverMs) &&
      !answeredBetween(record, id, fault.to + SETTLING_MS, askedAt),
  );
}

const placeOf = ({ rolloutMarks }, word, number) =>
  rolloutMarks.find((mark) => mark.word === word && mark.number === number)?.place ?? Number.POSITIVE_INFINITY;
const namesOf = (flights) => flights.map(({ id }) => id).join(', ');
const aloftAt = (flights, place) => flights.filter(({ from, to }) => from <= place && place < to);

export function* noRolloutExceedsItsSize(record) {
  for (const rollout of rolloutsOf(record)) {
    const { name, size, status, flights, isGated, canary, onePer } = rollout;
    // Only a plain batch goes on without a minion that is lost.
    const gaveUpSlot = ({ id }) =>
      !(isGated || canary || onePer) &&
      hadFault(record, rollout, id) &&
      (!status || /^was lost/.test(status.failures.get(id) ?? ''));
    const counted = flights.filter((flight) => !gaveUpSlot(flight));
    for (const aloft of counted.map(({ from }) => aloftAt(counted, from)))
      if (aloft.length > size) yield `${name} of size ${size} had ${namesOf(aloft)} in flight`;
  }
}

export function* noRolloutRunsAMinionTwice(record) {
  for (const { name, flights } of rolloutsOf(record))
    for (const [id, count] of tally(flights.map((flight) => flight.id)))
      if (count > 1) yield `${name} ran ${count} times on ${id}`;
}

export function* onePerGroupIsInFlight(record) {
  for (const { name, flights, onePer } of rolloutsOf(record)) {
    for (const { id, from } of onePer ? flights : []) {
      const aloft = aloftAt(flights, from).filter((other) => record.racks.get(other.id) === record.racks.get(id));
      if (aloft.length > 1) yield `${name} had ${namesOf(aloft)} of ${record.racks.get(id)} in flight`;
    }
  }
}

export function* canariesGoAlone(record) {
  for (const { name, flights, canary, fails, isGated } of rolloutsOf(record)) {
    const follower = canary && flights[canary];
    if (!follower) continue;
    const hasSucceeded = ({ id, to, hasEnded, hasPassed }) =>
      to < follower.from && hasEnded && id !== fails && (hasPassed || !isGated);
    const others = flights.slice(0, canary).filter((flight) => !hasSucceeded(flight));
    if (others.length > 0) yield `${name} started ${follower.id} before the canary ${namesOf(others)} had succeeded`;
  }
}

export function* nobodyStartsAfterAHaltOrInAPause(record) {
  for (const { name, number, flights, held = [], steering, failhard, fails, size } of rolloutsOf(record)) {
    const resumed = placeOf(record, 'resumed', number);
    for (const { id, from } of flights)
      if (held.includes(id) && from < resumed) yield `${name} started ${id} in spite of a ${steering}`;
    // With more slots, one may be filled while the failure is on its way to the master.
    const failure = failhard && size === 1 ? flights.find(({ id }) => id === fails) : undefined;
    const later = flights.filter(({ from }) => from > failure?.from);
    if (later.length > 0) yield `${name} started ${namesOf(later)} after ${fails} had failed`;
  }
}

export function* everyRolloutEnds(record) {
  const tags = tally(record.history.events.map(({ tag }) => tag));
  if (!record.rollouts.some(({ status }) => status?.ended)) yield 'No rollout was seen to end';
  for (const rollout of rolloutsOf(record)) {
    const { name, number, jid, refusal, overAt, flights } = rollout;
    if (refusal) yield `${name} was refused: ${refusal}`;
    if (!jid && flights.length > 0) yield `${name} ran on ${namesOf(flights)}, but was never announced`;
    if (!jid) continue;
    const endings = (tags.get(`salt/batch/${jid}/complete`) ?? 0) + (tags.get(`salt/batch/${jid}/halted`) ?? 0);
    if (!overAt) yield `${name} has not ended`;
    else if (endings !== 1) yield `${name} is over, and has ${endings} events that say so`;
    const over = placeOf(record, 'over', number);
    const late = flights.filter(({ id, to }) => to > over && !hadFault(record, rollout, id));
    if (late.length > 0) yield `${name} had ended or was evicted while ${namesOf(late)} was in flight`;
  }
}

export function* everyRolloutStatusIsTrue(record) {
  for (const { name, ids, status, flights, isGated, fails } of rolloutsOf(record)) {
    if (!status) continue;
    const { changed, spared, skipped, failures, halted } = status;
    const listed = [...changed, ...spared, ...skipped.keys()];
    if (String(listed.toSorted()) !== String(ids.toSorted())) yield `${name} has ended, and accounts for ${listed}`;
    if (spared.length > 0 && !halted) yield `${name} spared ${spared} without a halt`;
    for (const { id } of flights) if (!changed.includes(id)) yield `${name} ran on ${id}, and does not call it changed`;
    for (const id of changed.filter((each) => !failures.has(each))) {
      const flight = flights.find((each) => each.id === id);
      if (!flight?.hasEnded || id === fails || (isGated && !flight.hasPassed))
        yield `${name} did not succeed on ${id}, and says that it did`;
    }
  }
}

export function* noHealthyMinionIsLeftOut(record) {
  for (const rollout of rolloutsOf(record)) {
    const { name, ids, status, flights, fails, steering, wasSteered } = rollout;
    const isHealthy = (id) => !hadFault(record, rollout, id);
    if (!status) {
      const isComplete = record.history.events.some(({ tag }) => tag === `salt/batch/${rollout.jid}/complete`);
      const missed = ids.filter((id) => isHealthy(id) && !flights.some((flight) => flight.id === id));
      if (isComplete && missed.length > 0) yield `${name} is complete without ${missed}`;
      continue;
    }
    for (const [id, outcome] of status.skipped) if (isHealthy(id)) yield `${name} skipped ${id} as ${outcome}`;
    for (const [id, why] of status.failures) if (id !== fails && isHealthy(id)) yield `${name} says that ${id} ${why}`;
    const hasCause = status.halted_reason === 'stop' ? steering === 'stop' && wasSteered : status.failures.size > 0;
    if (status.halted && !hasCause) yield `${name} halted without a cause: ${status.halted_detail}`;
  }
}
