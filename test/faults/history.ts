import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { dumpJson } from '@muster/client';
import { plain } from '../support/fleet.ts';
import { expectedReactions, startedReaction } from './reactions.ts';
import { SECRET_WORD } from './trees.ts';

const SAMPLE_MS = 200;

/** What was done and seen, on this process's steady clock. */
export class History {
  /** `{ kind, id, from, to }`, with the traits of the fault. `since` is when it had taken hold. */
  faults = [];
  powerCuts = [];
  /** Each `{ at, id, change, reason }`, as a subscriber got it. */
  changes = [];
  /** Each `{ jid, from, to, present }`: what the runner said. */
  samples = [];
  /** Each `{ at, jid, present, announced }`: an answer of the runner on the bus, and what the events before it had said. */
  answers = [];
  /** Each `{ at, cursor, tag }` on the bus. */
  events = [];
  eventBytes = 0;
  /** By tag, each announcement of a return, as `{ at, return, retcode }`. */
  returnEvents = new Map();
  /** By minion and run, how often the return of a scheduled job was announced. */
  scheduledReturns = new Map();
  /** The texts of the reactions that events have called for, and of those that were started, in order. */
  reactionsDue = [];
  reactionsStarted = [];
  /** The tags of events that show a secret. */
  leaks = [];
  /** What the subscriber that stalls has got. */
  trailed = { events: 0, gaps: 0, differences: [] };
  recoveriesMs = [];
  complaints = [];
  #announced = new Set();
  #marks = new Set();

  /** Reads every event as it is stored, since the store soon evicts it. */
  async listen(client, onEvent, signal) {
    while (!signal.aborted) {
      try {
        for await (const event of client.events({ since: 'oldest', signal })) {
          this.#note(event);
          onEvent(event);
        }
      } catch (error) {
        if (error.code !== 'EVENT_GAP') throw error;
        this.complaints.push(`Events after ${this.events.at(-1)?.cursor} were evicted unread, so the record has a gap`);
      }
    }
  }

  #note(event) {
    const { cursor, tag, data } = event;
    const text = dumpJson(data);
    this.events.push({ at: performance.now(), cursor, tag });
    this.eventBytes += tag.length + text.length;
    if (text.includes(SECRET_WORD)) this.leaks.push(tag);
    if (tag.startsWith('harness/')) this.#marks.add(tag);
    if (/^salt\/job\/\d+\/ret\//.test(tag)) this.#noteReturn(event);
    this.reactionsDue.push(...expectedReactions(event));
    const reaction = startedReaction(event);
    if (reaction) this.reactionsStarted.push(reaction);
    this.#notePresence(event);
  }

  #noteReturn({ tag, data }) {
    const announced = { at: performance.now(), return: data.get('return'), retcode: data.get('retcode') };
    this.returnEvents.set(tag, [...(this.returnEvents.get(tag) ?? []), announced]);
    if (!data.get('schedule') || announced.retcode !== 0) return;
    const run = `${data.get('id')} ${announced.return}`;
    this.scheduledReturns.set(run, (this.scheduledReturns.get(run) ?? 0) + 1);
  }

  #notePresence({ tag, data }) {
    if (data.get('fun') === 'runner.manage.present' && data.has('return')) {
      this.answers.push({
        at: performance.now(),
        jid: data.get('jid'),
        present: data.get('return'),
        announced: [...this.#announced],
      });
    }
    if (!tag.startsWith('muster/presence/')) return;
    const { id, change, reason } = plain(data);
    this.changes.push({ at: performance.now(), id, change, reason });
    this.#announced[change === 'new' ? 'add' : 'delete'](id);
  }

  /** Whether the job was in the minion's journal when its power was cut. */
  wasCutOff(id, jid) {
    return this.powerCuts.some((cut) => cut.id === id && cut.jids.includes(jid));
  }

  /** The runs in `marks` that have ended, and whose return has neither come nor been hit by a power cut. */
  unannouncedRuns(marks) {
    return [...marks].flatMap(([id, lines]) =>
      [...lines.keys()]
        .flatMap((line) => /^end (.*)/.exec(line)?.[1] ?? [])
        .filter((run) => !this.scheduledReturns.has(`${id} ${run}`) && !this.wasCutOff(id, run))
        .map((run) => `${id} ${run}`),
    );
  }

  async catchUp(client) {
    const tag = `harness/${this.#marks.size}`;
    await client.fireEvent(tag, {});
    while (!this.#marks.has(tag)) await sleep(20);
  }

  async sample(client, signal) {
    for (; !signal.aborted; await sleep(SAMPLE_MS)) {
      const from = performance.now();
      const answer = await client.runner({ fun: 'manage.present' }).catch(() => undefined);
      if (answer)
        this.samples.push({
          jid: answer.jid,
          from,
          to: performance.now(),
          present: answer.result.return,
        });
    }
  }
}

export function tally(items) {
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** By minion, how often each line, such as `start 17`, was written to one of its files of marks. */
export function marksOf(minions, file) {
  const linesOf = (host) => readFileSync(host.path(file), 'utf8').split('\n').filter(Boolean);
  return new Map(minions.map((host) => [host.name, tally(linesOf(host))]));
}
