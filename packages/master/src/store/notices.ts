import { decode, keyEntry, OUTCOMES } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

const ids = t.list(t.string);

const openDelivery = t.record({
  jid: t.string,
  outcome: t.oneOf(OUTCOMES),
  acknowledged: t.boolean,
  pid: t.int.optional(),
});

/** What masters tell each other through the store, so that each can keep in memory what it needs at once. */
const NOTICES = {
  /** The last of each transaction. Its events are those after `eventsAfter`, up to `lastEvent`. */
  commit: t.record({
    jids: ids,
    eventsAfter: t.int,
    lastEvent: t.int,
    keys: t.list(
      t.record({ id: t.string, after: t.record({ own: keyEntry.optional(), denied: keyEntry.optional() }) }),
    ),
  }),
  /** A minion has signed in, or has been adopted. The rest is what a new holder needs to carry on. */
  holder: t.record({
    id: t.string,
    /** `seat` and `tenure` are the stored names of the holder's member id and epoch. */
    seat: t.int,
    tenure: t.int,
    instance: t.string,
    isPresent: t.boolean,
    open: t.list(openDelivery),
  }),
  /** Nothing is left of these minions for a holder to look after. */
  released: t.record({ ids }),
  presence: t.record({ id: t.string, isPresent: t.boolean }),
  job: t.record({ jid: t.string, sent: ids, held: ids }),
  /** The job has been stopped, so its holders must not send it to these minions. */
  withdrawal: t.record({ jid: t.string, ids }),
  minion: t.record({ id: t.string, address: t.string, grains: t.dict }),
  pillar: t.record({ id: t.string, pillar: t.bytes }),
  forgetMinion: t.record({ id: t.string }),
  /** A mark that is written with `before` has changed. */
  mark: t.record({ name: t.string }),
  /** Asks the holder whether the daemon that it has a session with is alive. */
  probe: t.record({ id: t.string, question: t.string }),
  answer: t.record({ question: t.string, isAlive: t.boolean }),
};

type Kind = keyof typeof NOTICES;
export type Notice<Of extends Kind = Kind> = { [Each in Of]: { type: Each } & Infer<(typeof NOTICES)[Each]> }[Of];

/** One of an unknown type is from a later release, and is passed over. */
export function readNotice(bytes: Uint8Array): Notice | undefined {
  const fields = t.dict.read(decode(bytes));
  const type = t.string.read(fields.get('type'));
  return Object.hasOwn(NOTICES, type) ? ({ type, ...NOTICES[type as Kind].read(fields) } as Notice) : undefined;
}
