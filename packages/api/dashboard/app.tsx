import { useEffect, useMemo, useState } from 'preact/hooks';
import { Failure, Loading } from './components/notices.tsx';
import { ServerContext } from './hooks/server.ts';
import { useTheme } from './hooks/theme.ts';
import { forgetDrafts } from './model/drafts.ts';
import { LoginPage } from './pages/login.tsx';
import type { Session } from './server/answers.ts';
import { Api, type ApiError, RETRY_MS } from './server/api.ts';
import { EventStream } from './server/event-stream.ts';
import { Shell } from './shell.tsx';

type Login = 'unknown' | 'none' | 'expired' | Session;

export function App() {
  const [login, setLogin] = useState<Login>('unknown');
  const [error, setError] = useState<ApiError>();
  const [logoutNote, setLogoutNote] = useState<string>();
  const theme = useTheme();
  const api = useMemo(() => {
    const end = (before: Login): Login => (before === 'unknown' || before === 'none' ? 'none' : 'expired');
    return new Api(() => setLogin(end));
  }, []);
  const server = useMemo(
    () => (typeof login === 'string' ? undefined : { api, session: login, stream: new EventStream(api) }),
    [api, login],
  );
  const readSession = async () => setLogin(await api.get<Session>('muster/session'));
  const start = () => void readSession().catch(setError);
  const logOut = async () => {
    setLogoutNote(await api.logOut());
    forgetDrafts();
    setLogin('none');
  };
  useEffect(start, []);
  useEffect(() => {
    const timer = login === 'unknown' && error?.isPassing ? setTimeout(start, RETRY_MS) : undefined;
    return () => clearTimeout(timer);
  }, [login, error]);
  useEffect(() => server?.stream.start(), [server]);

  if (login === 'unknown')
    return <main class="centred">{error ? <Failure error={error} retry={start} /> : <Loading />}</main>;
  if (!server)
    return (
      <LoginPage
        api={api}
        notice={login === 'expired' ? 'Your login has ended. Log in again to go on.' : logoutNote}
        onLoggedIn={readSession}
      />
    );
  return (
    <ServerContext.Provider value={server}>
      <Shell theme={theme} logOut={logOut} />
    </ServerContext.Provider>
  );
}
