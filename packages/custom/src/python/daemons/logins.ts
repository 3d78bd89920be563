import { masterPaths } from '@muster/config';
import { type Caller, connectLocal, type Greeting, type LocalConnection, userMethods } from '@muster/protocol';
import { type DaemonAddress, foldersOf } from './sockets.ts';

const IDLE_MS = 10_000;

interface Session {
  readonly connection: LocalConnection<typeof userMethods>;
  readonly user: string;
  openCalls: number;
  timer?: NodeJS.Timeout;
}

/** A job is read in many calls, which must not each check the password again. */
const sessions = new Map<string, Session>();

async function logIn(address: DaemonAddress, login: Greeting): Promise<Session> {
  const connection = await connectLocal(masterPaths(foldersOf(address)).userSocket, userMethods);
  connection.holdProcess(false);
  try {
    return { connection, ...(await connection.call('user.greet', login)), openCalls: 0 };
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** Works with the master under the access list of whoever the credentials belong to. */
export async function withLogin<T>(
  address: DaemonAddress,
  login: Greeting,
  work: (master: Caller<typeof userMethods>, user: string) => Promise<T>,
): Promise<T> {
  const key = JSON.stringify([address, login]);
  const known = sessions.get(key);
  const session = known?.connection.isOpen ? known : await logIn(address, login);
  sessions.set(key, session);
  clearTimeout(session.timer);
  session.openCalls++;
  const end = (): void => {
    session.connection.close();
    if (sessions.get(key) === session) sessions.delete(key);
  };
  return work(session.connection, session.user).finally(() => {
    if (--session.openCalls === 0) session.timer = setTimeout(end, IDLE_MS).unref();
  });
}
