import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { t } from '@muster/values';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { ApiParts } from '../context.ts';
import type { EventFeed } from '../event-feed.ts';
import type { EventText } from '../event-pages.ts';
import { lifetime, openRoute, queryOf, type Route, type Session, sessionOf } from '../http/route.ts';

const subscription = {
  tag: t.text.default('*').about('A glob for the tags to send.'),
  since: t.text.optional().about('Begin after this cursor, or at the `oldest` event. `Last-Event-ID` goes before it.'),
  token: t.text.optional().about('The token, for a client that can send neither the header nor the cookie.'),
  salt_token: t.text.optional().about('The same.'),
};

/** Each ping is answered, so a client that pings and never reads would fill the memory. */
const MAX_UNREAD_PONGS = 1000;

const dataLine = ({ block, dataAt }: EventText): Buffer => block.subarray(dataAt);
const asJson = (text: EventText): Buffer => dataLine(text).subarray('data: '.length, -'\n\n'.length);

/** `/ws` is rest_cherrypy's and `/all_events` is rest_tornado's, and each has its own form of message. */
const MESSAGE_BY_PATH = { '/ws': dataLine, '/ws/:token': dataLine, '/all_events/:token': asJson };

export function eventRoute(feed: EventFeed): Route {
  return openRoute(
    {
      method: 'GET',
      path: '/events',
      summary: 'Stream the event bus. It needs a login, as does the WebSocket at `/ws`.',
      query: subscription,
      produces: 'text/event-stream',
    },
    async ({ parts, query, request, reply, signal }) => {
      const session = await sessionOf(parts, request, query.token ?? query.salt_token);
      const since = await feed.open(session, request.headers['last-event-id']?.toString() || query.since);
      const { raw } = reply.hijack();
      const headers = {
        ...reply.getHeaders(),
        'Content-Type': 'text/event-stream;charset=utf-8',
        'X-Accel-Buffering': 'no',
      };
      raw.writeHead(200, headers as OutgoingHttpHeaders).write('retry: 400\n');
      const send = async (events: readonly EventText[]): Promise<void> => {
        if (events.length === 0 && raw.writableNeedDrain) return;
        // Node sends what is written in one tick together.
        const hasRoom = events.length === 0 ? raw.write(':\n') : events.map(({ block }) => raw.write(block)).at(-1);
        if (!hasRoom) await once(raw, 'drain', { signal });
      };
      await feed.run(session, { tag: query.tag, since, signal, send });
      // A client that does not read would keep its connection, and its page, beyond the limit on streams.
      if (raw.writableNeedDrain) raw.destroy();
      else raw.end();
      return undefined;
    },
  );
}

/** As in Salt, events begin once the client has sent any message. */
export function serveWebSocket(app: FastifyInstance, parts: ApiParts, feed: EventFeed): void {
  const opened = new WeakMap<FastifyRequest, { session: Session; tag: string; since: string }>();
  const onRequest = async (request: FastifyRequest): Promise<void> => {
    const { token, tag, since } = t.record(subscription).read(queryOf(request));
    const session = await sessionOf(parts, request, token || undefined);
    opened.set(request, { session, tag, since: await feed.open(session, since) });
  };
  for (const [path, messageOf] of Object.entries(MESSAGE_BY_PATH)) {
    app.get(path, { websocket: true, onRequest }, async (socket, request) => {
      const start = opened.get(request);
      const { signal, end } = lifetime(parts);
      socket.once('close', end);
      const ready = new Promise((resolve) => socket.once('message', resolve));
      let unreadPongs = 0;
      socket.on('ping', () => {
        unreadPongs = socket.bufferedAmount > 0 ? unreadPongs + 1 : 0;
        if (unreadPongs > MAX_UNREAD_PONGS) socket.terminate();
      });
      const sendOne = (event: EventText): Promise<void> =>
        new Promise((resolve, reject) =>
          socket.send(messageOf(event), { binary: false }, (error) => (error ? reject(error) : resolve())),
        );
      const send = async (events: readonly EventText[]): Promise<void> => {
        if (events.length === 0) return socket.bufferedAmount === 0 ? socket.ping() : undefined;
        await ready;
        await Promise.all(events.map(sendOne));
      };
      if (start) await feed.run(start.session, { ...start, signal, send });
      socket.close();
    });
  }
}
