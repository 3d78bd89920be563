import { createHash, randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

const LISTS = { ann: ['test.ping'], 'ops%': ['pkg.*'], 'bob%': ['grains.*'], '*': ['cmd.*'] };

async function startPamApi(settings: object = {}) {
  const machine = await startMachine();
  await machine.sh(`
    groupadd ops; useradd ann; useradd -U -G ops bob; useradd -e 2001-01-01 expired
    for name in locked stale open; do useradd $name; done
    for name in ann bob expired locked stale; do echo "$name:$name pä$"; done | chpasswd
    usermod -L locked; chage -d 0 stale; passwd -d open`);
  const rest_cherrypy = { host: '127.0.0.1', port: 8000, disable_ssl: true };
  const config = { interface: '127.0.0.1', rest_cherrypy, external_auth: { pam: LISTS }, ...settings };
  await machine.write('/etc/salt/master', JSON.stringify(config));
  await Promise.all([machine.serve('salt-master', 4506), machine.serve('salt-api', 8000)]);
  /** Gives the login, or the status of the refusal. */
  const logIn = async (username: string, password = `${username} pä$`, from = '127.0.0.1') => {
    const post = `curl -sS --interface ${from} -H Content-Type:application/json -d @- http://127.0.0.1:8000/login`;
    const answer = JSON.parse(await machine.sh(post, JSON.stringify({ username, password, eauth: 'pam' })));
    return answer.status ?? answer.return[0];
  };
  /** Gives the token's login, or the status of the refusal. */
  const session = async (token: string) => {
    const answer = JSON.parse(
      await machine.sh(`curl -sS -H X-Auth-Token:${token} http://127.0.0.1:8000/muster/session`),
    );
    return answer.status ?? answer;
  };
  return { machine, logIn, session, log: () => machine.sh('cat /tmp/server-8000.log') };
}

test("logs in by the machine's login service, with Unix groups", async () => {
  const { logIn, log } = await startPamApi();
  expect(await logIn('ann')).toMatchObject({ user: 'ann', eauth: 'pam', perms: ['test.ping'] });
  expect(await logIn('bob')).toMatchObject({ user: 'bob', perms: ['pkg.*', 'grains.*', 'cmd.*'] });
  const refused = [
    logIn('ann', 'wrong'),
    ...['nobody-here', 'expired', 'locked', 'stale', 'open'].map((name) => logIn(name)),
  ];
  expect(await Promise.all(refused)).toEqual(Array(6).fill(401));
  await expect.poll(log).toContain('Authentication failure');
  expect(await log()).not.toContain('pä$');
});

test('salt -a pam logs in at the master, from localhost', async () => {
  const { machine } = await startPamApi({ external_auth: { pam: { ann: ['@runner'], bob: ['@runner'] } } });
  await machine.sh('echo "account required pam_access.so" >>/etc/pam.d/login');
  await machine.write('/etc/security/access.conf', '+:ann:127.0.0.1\n-:ALL:ALL\n');
  const exitOf = async (answers: string) => (await machine.attempt('salt-run -a pam manage.present', answers)).status;
  expect([await exitOf('ann\nann pä$\n'), await exitOf('ann\nwrong\n'), await exitOf('bob\nbob pä$\n')]).toEqual([
    0, 77, 77,
  ]);
});

test('tells pam_access where the login comes from, and asks it again', async () => {
  const { machine, logIn, session } = await startPamApi({ token_recheck_interval: 0 });
  await machine.sh('echo "account required pam_access.so" >>/etc/pam.d/login');
  await machine.write('/etc/security/access.conf', '+:ann:LOCAL\n+:bob:127.0.0.2\n-:ALL:ALL\n');
  expect([await logIn('ann'), await logIn('bob')]).toEqual([401, 401]);
  const { token } = await logIn('bob', undefined, '127.0.0.2');
  expect(await session(token)).toMatchObject({ user: 'bob' });
  await machine.write('/etc/security/access.conf', '+:bob:LOCAL\n-:ALL:ALL\n');
  expect(await session(token)).toBe(401);
});

test('a token follows its account', async () => {
  const { machine, logIn, session } = await startPamApi({ token_recheck_interval: 0 });
  const endings = [
    'userdel cy',
    'usermod -L cy',
    'chage -E 1 cy',
    'chage -d 0 cy',
    'passwd -d cy',
    'userdel cy; useradd cy; echo cy:another | chpasswd',
  ];
  for (const ending of endings) {
    await machine.sh('userdel cy || :; useradd cy; echo "cy:cy pä$" | chpasswd');
    const { token } = await logIn('cy');
    expect(await session(token), ending).toMatchObject({ user: 'cy' });
    await machine.sh(ending);
    expect(await session(token), ending).toBe(401);
  }
  const { token } = await logIn('bob');
  await machine.sh('gpasswd -d bob ops');
  expect(await session(token)).toMatchObject({ perms: ['grains.*', 'cmd.*'] });
});

test('keeps a token while a module cannot tell, and sees a deletion that the service does not', async () => {
  const { machine, logIn, session } = await startPamApi({ 'auth.pam.service': 'muster', token_recheck_interval: 0 });
  const accountBy = (module: string) =>
    machine.write('/etc/pam.d/muster', `auth required pam_unix.so\naccount required ${module}\n`);
  await accountBy('pam_permit.so');
  const { token } = await logIn('ann');
  await accountBy('pam_debug.so acct=authinfo_unavail');
  expect(await session(token)).toBe(503);
  await accountBy('pam_permit.so');
  expect(await session(token)).toMatchObject({ user: 'ann' });
  await machine.sh('userdel ann');
  expect(await session(token)).toBe(401);
});

test('a token of release 0.1.0, which has no evidence, still follows its account', async () => {
  const { machine, session } = await startPamApi({ 'auth.pam.service': 'muster' });
  await machine.write('/etc/pam.d/muster', 'account required pam_permit.so\n');
  const client = fileURLToPath(new URL('../../dist/lib/client.cjs', import.meta.url));
  const store = `require(process.argv[1]).connect().then((client) =>
    client.connection.call('tokens.set', JSON.parse(process.argv[2])).then(() => client.close()))`;
  const sessionOf = async (user: string) => {
    const token = randomBytes(32).toString('hex');
    const login = { user, eauth: 'pam', groups: [user], start: 0, expire: Date.now() / 1000 + 3600 };
    const stored = JSON.stringify({ hash: createHash('sha256').update(token).digest('hex'), login });
    await machine.sh('"$1" -e "$2" "$3" "$4"', '', process.execPath, store, client, stored);
    return session(token);
  };
  expect(await Promise.all(['ann', 'locked', 'deleted'].map(sessionOf))).toMatchObject([{ user: 'ann' }, 401, 401]);
});

test("with default settings, a deleted account's token ends within a minute", async () => {
  const { machine, logIn, session } = await startPamApi();
  const { token } = await logIn('ann');
  await machine.sh('userdel ann');
  await expect.poll(() => session(token), { timeout: 60_000, interval: 1000 }).toBe(401);
});

test('takes the name that the account has, not the one that was typed', async () => {
  const { machine, logIn } = await startPamApi({ 'auth.pam.service': 'muster' });
  // pam_ftp turns each name of its list into the first.
  await machine.write('/etc/pam.d/muster', 'auth required pam_ftp.so users=ann,annie\naccount required pam_unix.so\n');
  expect(await logIn('annie')).toMatchObject({ user: 'ann', perms: ['test.ping'] });
  expect(await logIn('bob')).toBe(401);
});

test('keeps serving while a module hangs, shows the password to no process list, and gives up', async () => {
  const { machine, logIn, log } = await startPamApi({ 'auth.pam.service': 'muster', 'auth.pam.timeout': 5 });
  await machine.write('/etc/pam.d/muster', 'auth required pam_exec.so /usr/bin/sleep 600\n');
  const pending = logIn('ann', 'tell-nobody');
  await expect.poll(() => machine.sh('ps -eo args')).toContain('sleep 600');
  expect(await machine.sh('curl -sS http://127.0.0.1:8000/login')).toContain('Please log in');
  const processes = await machine.sh('ps axeww');
  expect(processes).toContain('password-check.cjs');
  expect(processes).not.toContain('tell-nobody');
  expect(await pending).toBe(401);
  await expect.poll(log).toContain('no answer in 5 s');
  expect(await machine.sh('ps -eo args')).not.toContain('password-check.cjs');
});
