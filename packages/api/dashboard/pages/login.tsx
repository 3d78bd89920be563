import { useEffect, useRef, useState } from 'preact/hooks';
import { Failure } from '../components/notices.tsx';
import { useAction } from '../hooks/action.ts';
import type { Api } from '../server/api.ts';

interface Props {
  api: Api;
  /** What there is to say about the last login. */
  notice: string | undefined;
  onLoggedIn(): Promise<void>;
}

export function LoginPage({ api, notice, onLoggedIn }: Props) {
  const [methods, setMethods] = useState<string[]>();
  const username = useRef<HTMLInputElement>(null);
  const action = useAction();
  const readMethods = () =>
    action.run(async () => setMethods((await api.get<{ eauth: string[] }>('muster/logins')).eauth));
  useEffect(() => {
    username.current?.focus();
    void readMethods();
  }, []);
  useEffect(() => {
    if (action.isOutageOver && !methods) void readMethods();
  }, [action.isOutageOver]);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const credentials = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    void action.run(() => api.post('login', credentials).then(onLoggedIn));
  };
  return (
    <main class="centred">
      <form class="card form login" onSubmit={submit}>
        <h1 class="brand">
          <img src="icon.svg" alt="" /> Muster
        </h1>
        {notice && !action.error && <p class="notice warn">{notice}</p>}
        {methods?.length === 0 && <p class="notice warn">Nobody can log in until external_auth is configured.</p>}
        <Failure error={action.error} retry={methods ? undefined : readMethods} />
        <label>
          User name
          <input ref={username} name="username" autocomplete="username" autocapitalize="off" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        <label hidden={(methods?.length ?? 0) < 2}>
          Method
          <select name="eauth">
            {methods?.map((method) => (
              <option key={method}>{method}</option>
            ))}
          </select>
        </label>
        <button type="submit" class="primary" disabled={action.isBusy || !methods?.length}>
          Log in
        </button>
      </form>
    </main>
  );
}
