import type { Logger } from '@muster/config';
import { type JobOrder, returnerNames, tags } from '@muster/protocol';
import type { EventBus } from '../events/bus.ts';

const LONGEST_TEXT = 1000;

interface Parts {
  readonly bus: Pick<EventBus, 'announce'>;
  readonly log: Logger;
}

interface ReturnerError {
  readonly jid: string;
  readonly returner: string;
  readonly error: string;
  readonly schedule?: string | undefined;
}

/** A minion's return has not reached one of its returners. */
export function announceReturnerError({ bus, log }: Parts, id: string, { jid, ...told }: ReturnerError): void {
  const [returner, error, schedule] = [told.returner, told.error, told.schedule].map((text) =>
    text?.slice(0, LONGEST_TEXT),
  );
  log.warn({ minion: id, jid }, `The returner ${returner} did not get a return: ${error}`);
  bus.announce(tags.returnerError(jid, id), { id, jid, returner, error, schedule });
}

export function announceUnheededReturners(parts: Parts, id: string, { jid, ret }: JobOrder): void {
  const error = 'the minion has a release of Muster without returners. Upgrade it';
  announceReturnerError(parts, id, { jid, returner: returnerNames(ret).join(), error });
}
