import { createContext } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { Session } from '../server/answers.ts';
import type { Api } from '../server/api.ts';
import type { Connection, EventStream } from '../server/event-stream.ts';

interface Server {
  readonly api: Api;
  readonly stream: EventStream;
  readonly session: Session;
}

export const ServerContext = createContext<Server | undefined>(undefined);

export function useServer(): Server {
  const server = useContext(ServerContext);
  if (!server) throw new Error('A page was rendered without a login');
  return server;
}

export function useConnection(): Connection {
  const { stream } = useServer();
  const [connection, onConnection] = useState(stream.connection);
  useLayoutEffect(() => stream.listen({ onConnection }), [stream]);
  return connection;
}
