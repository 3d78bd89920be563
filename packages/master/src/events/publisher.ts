import { type Logger, LossLog } from '@muster/config';
import { type LocalServer, serveSocket } from '@muster/protocol';
import type { Store } from '../store/store.ts';
import type { EventPages } from './pages.ts';
import { Subscriber } from './subscriber.ts';

const MAX_SUBSCRIBERS = 256;
/** Connections past the limit that are kept for long enough to be told of it. */
const MAX_REFUSED = 64;

export interface PublisherParts {
  readonly store: Store;
  readonly eventPages: EventPages;
  readonly log: Logger;
}

/**
 * The bus for any language: a local socket that ZeroMQ takes for a PUB. A stock PUB bounds its queues only in messages, and
 * cannot tell which subscriber it has dropped some for.
 */
export function listenForSubscribers(path: string, { store, eventPages, log }: PublisherParts): Promise<LocalServer> {
  let latest = '';
  const troubles = new LossLog<'gap' | 'closed'>((count) =>
    log.warn(
      `On ${path}, ${count('gap')} subscribers missed events and ${count('closed')} were closed. The last: ${latest}`,
    ),
  );
  const onTrouble = (kind: 'gap' | 'closed', why: string): void => {
    latest = why;
    troubles.add({ [kind]: 1 });
  };
  const open = { served: 0, refused: 0 };
  return serveSocket(path, (socket) => {
    const kind = open.served < MAX_SUBSCRIBERS ? 'served' : 'refused';
    const refusal = kind === 'refused' ? `there may be ${MAX_SUBSCRIBERS} subscribers` : undefined;
    open[kind]++;
    socket.on('close', () => open[kind]--);
    if (!refusal || open.refused <= MAX_REFUSED) {
      new Subscriber(socket, { store, pages: eventPages, onTrouble }, refusal);
    } else {
      onTrouble('closed', refusal);
      socket.destroy();
    }
  });
}
