import { chmodSync, existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { certificateMaker } from '../support/certificates.ts';
import { freePort } from '../support/fleet.ts';
import { startPgBouncer } from '../support/pgbouncer.ts';
import { POSTGRES_PASSWORD, Postgres } from '../support/postgres.ts';
import { newMaster, preferring, presenceChanges, startCluster, usePostgres } from './support.ts';

const postgres = usePostgres();
const certify = certificateMaker(afterAll);
const authority = certify('authority');
const certificate = certify('database', authority);
beforeAll(() => postgres.secure(certificate, authority));

const through = (url, hosts) => url.replace(/@[^/]+/, `@${hosts}`);
const encryption = (name) =>
  postgres.sql(
    `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE datname = '${name}' AND usename = 'fleet'`,
  );

async function refusalOf(store) {
  const master = newMaster();
  await master.configure({ store });
  const { code, stderr } = await master.launch('salt-master').done;
  expect(code).not.toBe(0);
  return stderr;
}

test.each(['', '?sslmode=require', `?sslmode=verify-full&sslrootcert=${authority.crt}`])(
  'every connection of a master is encrypted, case %#',
  async (query) => {
    const { name, url } = await postgres.newDatabase();
    const [master] = await startCluster(postgres, 1, { store: url + query });
    await master.catchUp();
    expect(await encryption(name)).toBe('t');
    expect((await master.run('muster', 'doctor')).stdout).toMatch(/ok +store +PostgreSQL at .*, with TLS/);
  },
);

test('a master does not start on a URL that it would not obey, and shows no password', async () => {
  const { url } = await postgres.newDatabase();
  const stranger = `${url}?sslmode=require&sslrootcert=${certify('stranger').crt}`;
  const said = await Promise.all([`${url}?sslmod=require`, stranger, 'host=db password=p@ss'].map(refusalOf));
  expect(said).toEqual(
    ['parameter sslmod', 'certificate', 'line 1: store must be'].map((text) => expect.stringContaining(text)),
  );
  expect(said.join()).not.toMatch(/p(@|%40)ss/);
});

test('move-store, the master, backup and doctor read one URL alike', async () => {
  const { name } = await postgres.newDatabase();
  const master = newMaster();
  await master.configure();
  await master.startMaster({ recordsEvents: false });
  await master.master.stop();
  master.write('passwords', `127.0.0.1:${postgres.port}:${name}:fleet:${POSTGRES_PASSWORD}\n`);
  chmodSync(master.path('passwords'), 0o600);
  const query = `sslmode=verify-full&sslrootcert=${authority.crt}&passfile=${master.path('passwords')}`;
  const options = 'options=-c%20search_path%3Dpublic&target_session_attrs=read-write';
  const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${postgres.port}`;
  await master.configure({ store: `postgres://fleet@${hosts}/${name}?${query}&${options}` });
  const place = `127.0.0.1:${postgres.port}/${name}`;
  expect((await master.run('muster', 'move-store')).stdout).toContain(`Moved the store to ${place}`);
  await master.startMaster();
  expect((await master.run('muster', 'doctor')).stdout).toContain(`PostgreSQL at ${place}, with TLS`);
  expect(await master.run('muster', 'backup', master.path('backup'))).toMatchObject({ code: 0 });
  expect(existsSync(master.path('backup/store.sqlite'))).toBe(true);
});

test("doctor looks for the files of the master's user, whoever runs it", async () => {
  const master = newMaster();
  await master.configure({ user: 'daemon', store: `postgres://fleet@127.0.0.1:${postgres.port}/postgres` });
  expect((await master.run('muster', 'doctor')).stdout).toContain('/usr/sbin/.pgpass cannot be read');
});

test('masters pass over a standby, and follow when it is promoted', async () => {
  const [first, second] = [new Postgres(), new Postgres()];
  onTestFinished(() => Promise.all([first.close(), second.close()]));
  const { name, url } = await (await first.create()).newDatabase();
  await second.follow(first);
  await first.sql(`ALTER SYSTEM SET synchronous_standby_names = '*'`);
  await first.sql('SELECT pg_reload_conf()');
  const both = through(url, `127.0.0.1:${second.port},127.0.0.1:${first.port}`);
  const [a, b] = await startCluster(postgres, 2, { store: `${both}?target_session_attrs=read-write` });
  await a.startMinion('one', preferring(a, b));
  const jid = await a.publish('one', 'test.echo', 'before');
  await expect.poll(() => b.runner('jobs.lookup_jid', jid)).toEqual({ one: 'before' });
  const unaimed = newMaster();
  await unaimed.configure({ store: both });
  expect((await unaimed.run('muster', 'doctor')).stdout).toMatch(/is a standby.*target_session_attrs=read-write/s);

  // The old primary stays up, and only stops taking writes.
  await first.sql('ALTER SYSTEM SET default_transaction_read_only = on');
  await first.sql('SELECT pg_reload_conf()');
  await second.sql('SELECT pg_promote()');
  // The standby has a copy of the old rows, so only those with a session count.
  const members = () => second.sql('SELECT count(*) FROM muster.seats JOIN pg_stat_activity USING (pid)', name);
  await expect.poll(members).toBe('2');
  await Promise.all([a.catchUp(), b.catchUp()]);
  await expect.poll(() => b.job('one', 'test.echo', 'after')).toMatchObject({ one: { return: 'after' } });
  expect(await a.runner('jobs.lookup_jid', jid)).toEqual({ one: 'before' });
});

test.each(['SIGKILL', 'SIGSTOP'])(
  'a cluster works through stock PgBouncer, also after %s of its leader',
  async (signal) => {
    const port = await startPgBouncer(postgres);
    const [a, b] = await startCluster(postgres, 2, (_, url) => ({ store: through(url, `127.0.0.1:${port}`) }));
    await b.startMinion('one', preferring(a, b));
    expect((await b.job('one', 'test.ping')).one.return).toBe(true);
    expect(await b.run('muster', 'backup', b.path('backup'))).toMatchObject({ code: 0 });
    a.master.signal(signal);
    await expect.poll(() => b.runner('master.cluster')).toMatchObject([{ asked: true, leader: true, present: 1 }]);
    expect((await b.job('one', 'test.ping')).one.return).toBe(true);
    expect(await presenceChanges(b)).toEqual(['one new connected']);
  },
);

test('PgBouncer is reached over TLS with SCRAM, and its refusals stop the start', async () => {
  const tls = { client_tls_sslmode: 'require', client_tls_cert_file: 'server.crt', client_tls_key_file: 'server.key' };
  for (const name of ['client_tls_cert_file', 'client_tls_key_file'])
    tls[name] = `${postgres.folder}/data/${tls[name]}`;
  const port = await startPgBouncer(postgres, { ...tls, auth_type: 'scram-sha-256' });
  const store = through((await postgres.newDatabase()).url, `127.0.0.1:${port}`);
  const [master] = await startCluster(postgres, 1, { store });
  expect((await master.run('muster', 'doctor')).stdout).toContain('with TLS');
  expect(await refusalOf(store.replace('@127', 'x@127'))).toContain('authentication failed');
  expect(await refusalOf(`${store}?options=-cwork_mem%3D9MB`)).toContain('unsupported startup parameter');
});

test.each([
  { pool_mode: 'transaction' },
  { pool_mode: 'transaction', server_round_robin: 1 },
  { pool_mode: 'statement' },
])('a pooler that shares sessions is refused: %j', async (settings) => {
  const port = await startPgBouncer(postgres, settings);
  const store = through((await postgres.newDatabase()).url, `127.0.0.1:${port}`);
  for (const said of await Promise.all([store, store].map(refusalOf))) expect(said).toContain('pool_mode = session');
});
