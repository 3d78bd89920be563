import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Attribute, Change, Client } from 'ldapts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { certificateMaker } from '../support/certificates.ts';
import { freePort, freeze, startFleet, waitFor } from '../support/fleet.ts';
import { isListening, refusalToStart, releasedToken, startApi } from '../support/logins.ts';
import { signalChild } from '../support/signals.ts';

const BASE = 'dc=example,dc=test';
const ODD = 'o(d)d*, "\\ {{ 7*7 }} $&';
const fleet = await startFleet({}, afterAll);
const certify = certificateMaker(afterAll);
const authority = certify('authority');
const [port, tlsPort] = [await freePort(), await freePort()];

const person = (rdn, password, ...more) =>
  [
    `dn: uid=${rdn},ou=People,${BASE}`,
    'objectClass: inetOrgPerson',
    'cn: x',
    'sn: x',
    `userPassword: ${password}`,
    ...more,
  ].join('\n');
const ENTRIES = [
  `dn: ${BASE}\nobjectClass: domain`,
  `dn: ou=People,${BASE}\nobjectClass: organizationalUnit`,
  `dn: ou=Groups,${BASE}\nobjectClass: organizationalUnit`,
  `dn: cn=policy,${BASE}\nobjectClass: device\nobjectClass: pwdPolicy\npwdAttribute: 2.5.4.35\npwdLockout: TRUE`,
  person('reader', 'reader-pw'),
  person('ann', 'ann-pw', 'uid: ann', 'uid: annie', 'mail: ann@example.test', `seeAlso: cn=audit,${BASE}`),
  person('bob', 'bob-pw', 'mail: bob@example.test'),
  person('JSmith', 'js-pw', 'mail: ann@example.test'),
  person('o(d)d*\\, \\"\\\\ {{ 7*7 }} $&', 'odd-pw'),
  `dn: cn=ops,ou=Groups,${BASE}\nobjectClass: posixGroup\ngidNumber: 1\nmemberUid: bob`,
  `dn: cn=audit,ou=Groups,${BASE}\nobjectClass: groupOfNames\nmember: uid=bob,ou=People,${BASE}`,
];
const LISTS = { ann: ['test.ping'], jsmith: ['test.echo'], 'ops%': ['pkg.*'], 'audit%': ['grains.*'], '*': ['cmd.*'] };
const SEARCH = { binddn: `uid=reader,ou=People,${BASE}`, bindpw: 'reader-pw', filter: 'uid={{ username }}' };
const DIRECT = { binddn: `uid={{username}},ou=People,${BASE}` };

function byLdap(options, others = {}) {
  const all = Object.entries({ server: '127.0.0.1', port, basedn: BASE, ...options });
  return {
    ...Object.fromEntries(all.map(([key, value]) => [`auth.ldap.${key}`, value])),
    external_auth: { ldap: LISTS },
    ...others,
  };
}

async function edit(work) {
  const client = new Client({ url: `ldap://127.0.0.1:${port}` });
  await client.bind(`cn=admin,${BASE}`, 'admin-pw');
  await work(client).finally(() => client.unbind());
}

const dnOf = (name) => `uid=${name},ou=People,${BASE}`;
const change = (dn, operation, type, value) =>
  edit((client) =>
    client.modify(dn, new Change({ operation, modification: new Attribute({ type, values: [value] }) })),
  );
const addPerson = (uid) =>
  edit((client) =>
    client.add(dnOf(uid), {
      objectClass: ['inetOrgPerson', 'shadowAccount'],
      uid,
      cn: 'x',
      sn: 'x',
      userPassword: 'unheard-of',
    }),
  );

describe.skipIf(!existsSync('/usr/sbin/slapd'))('with a real directory (needs slapd)', () => {
  let slapd: ChildProcess;
  beforeAll(async () => {
    const { crt, key } = certify('directory', authority);
    mkdirSync(fleet.path('ldap'));
    const settings = [
      ...['core', 'cosine', 'nis', 'inetorgperson'].map((name) => `include /etc/ldap/schema/${name}.schema`),
      `TLSCertificateFile ${crt}\nTLSCertificateKeyFile ${key}`,
      // As Active Directory does, it takes a name with an empty password for an anonymous bind.
      'allow bind_anon_dn',
      `modulepath /usr/lib/ldap\nmoduleload back_mdb\nmoduleload ppolicy\ndatabase mdb\nsuffix ${BASE}\ndirectory ${fleet.path('ldap')}`,
      `rootdn cn=admin,${BASE}\nrootpw admin-pw\noverlay ppolicy\nppolicy_default cn=policy,${BASE}`,
    ];
    fleet.write('slapd.conf', `${settings.join('\n')}\n`);
    const config = ['-f', fleet.path('slapd.conf')];
    execFileSync('/usr/sbin/slapadd', config, { input: `${ENTRIES.join('\n\n')}\n` });
    const urls = `ldap://127.0.0.1:${port} ldaps://127.0.0.1:${tlsPort}`;
    slapd = spawn('/usr/sbin/slapd', [...config, '-d', '0', '-h', urls], { stdio: 'ignore' });
    await waitFor(
      () => isListening(tlsPort),
      () => 'slapd did not start',
    );
    return () => signalChild(slapd, 'SIGKILL');
  });

  test.each([
    ['a search by an account', SEARCH],
    ['an anonymous search', { anonymous: true, auth_by_group_membership_only: true, filter: SEARCH.filter }],
    ["the user's own DN", DIRECT],
  ])('logs in by %s', async (_name, options) => {
    const api = await startApi(fleet, byLdap(options));
    for (const typed of ['ann', 'ANN', ' ann ', 'ａnn'])
      expect(await api.logIn(typed, 'ann-pw'), typed).toMatchObject({ user: 'ann', perms: ['test.ping'] });
    expect(await api.logIn('JSMITH', 'js-pw')).toMatchObject({ user: 'jsmith', perms: ['test.echo'] });
    expect(await api.logIn('Bob', 'bob-pw')).toMatchObject({ user: 'bob', perms: ['pkg.*', 'cmd.*'] });
    expect(await api.logIn(ODD, 'odd-pw')).toMatchObject({ user: ODD, perms: ['cmd.*'] });
    for (const pair of ['ann bob-pw', 'ann ', 'nobody ann-pw', 'an* ann-pw', 'ann)(uid=ann ann-pw'])
      expect(await api.logIn(...pair.split(' ')), pair).toBe(401);
  });

  test('salt -a ldap logs in at the master', async () => {
    const own = await startFleet({ master: byLdap(SEARCH), minions: ['web1'] });
    const exitOf = async (password, fun) =>
      (await own.run('salt', '-a', 'ldap', '--username', 'ANN', '--password', password, 'web1', fun)).code;
    const exits = [exitOf('ann-pw', 'test.ping'), exitOf('ann-pw', 'grains.items'), exitOf('bob-pw', 'test.ping')];
    expect(await Promise.all(exits)).toEqual([0, 77, 77]);
  });

  test('looks the entry up after a bind by a name that is not made from a DN', async () => {
    const filter = '(|(uid={{ username }})(entryDN={{ username }}))';
    const api = await startApi(fleet, byLdap({ binddn: '{{ username }}', filter }));
    const typed = `uid=ANN,ou=People,${BASE}`;
    expect(await api.logIn(typed, 'ann-pw')).toMatchObject({ user: 'ann', perms: ['test.ping'] });
    expect([await api.logIn(typed, 'wrong'), await api.logIn('EXTERNAL', 'x')]).toEqual([401, 401]);
  });

  test('an alias gets the list and the api_acl entry of the name', async () => {
    const rest = { disable_ssl: true, api_acl: { users: { ann: ['127.0.0.2'], '*': ['*'] } } };
    const filter = '(|(uid={{ username }})(mail={{ username }}))';
    const api = await startApi(fleet, byLdap({ ...SEARCH, filter }, { rest }));
    const elsewhere = { localAddress: '127.0.0.2' };
    expect((await api.post('annie', 'ann-pw', elsewhere)).body.return).toMatchObject([
      { user: 'ann', perms: ['test.ping'] },
    ]);
    expect(await api.logIn('annie', 'ann-pw')).toBe(401);
    expect(await api.logIn('bob@example.test', 'bob-pw')).toMatchObject({ user: 'bob' });
    expect((await api.post('ann@example.test', 'ann-pw', elsewhere)).status).toBe(401);
    await expect.poll(() => api.process.stderr).toContain('more than one entry');
  });

  test.each([
    ['bob', { activedirectory: true, groupclass: 'groupOfNames' }],
    [
      'bob',
      {
        freeipa: true,
        group_basedn: BASE,
        group_filter: `(member=uid={{ username }},ou=People,${BASE})`,
        accountattributename: 'member',
      },
    ],
    ['ann', { groupou: 'People', groupclass: 'person', accountattributename: 'uid', groupattribute: 'seeAlso' }],
  ])('finds the groups of %s with %j', async (user, options) => {
    const api = await startApi(fleet, byLdap({ ...SEARCH, ...options }));
    expect((await api.logIn(user, `${user}-pw`)).perms).toContain('grains.*');
    expect((await api.logIn('reader', 'reader-pw')).perms).toEqual(['cmd.*']);
  });

  test.each([
    [{ tls: true, port: tlsPort, ca_certs: authority.crt }],
    [{ starttls: true, ca_certs: authority.crt }],
    [{ starttls: true, no_verify: true }],
  ])('logs in over TLS, case %#', async (options) => {
    const api = await startApi(fleet, byLdap({ ...SEARCH, ...options }));
    expect(await api.logIn('ann', 'ann-pw')).toMatchObject({ user: 'ann' });
  });

  test.each([
    ['verify', { tls: true, port: tlsPort }],
    ['verify', { starttls: true }],
    ['binddn or bindpw is wrong', { bindpw: 'stale' }],
    ['the name or the password is wrong', { scope: 1 }],
  ])('refuses and logs "%s", case %#', async (reason, options) => {
    const api = await startApi(fleet, byLdap({ ...SEARCH, ...options }));
    expect(await api.logIn('ann', 'ann-pw')).toBe(401);
    await expect.poll(() => api.process.stderr).toContain(reason);
    expect(api.process.stderr).not.toMatch(/ann-pw|reader-pw|stale/);
  });

  test.each([
    ['search', SEARCH],
    ['anonymous', { anonymous: true, filter: SEARCH.filter }],
    ['direct', DIRECT],
  ])('a token follows its account, at another salt-api too: %s', async (way, options) => {
    const settings = byLdap({ ...options, timeout: 2 }, { token_recheck_interval: 0 });
    const [first, second] = await Promise.all([startApi(fleet, settings), startApi(fleet, settings)]);
    const ops = `cn=ops,ou=Groups,${BASE}`;
    const endings = {
      deleted: (name) => edit((client) => client.del(dnOf(name))),
      locked: (name) => change(dnOf(name), 'add', 'pwdAccountLockedTime', '000001010000Z'),
      expired: (name) => change(dnOf(name), 'add', 'shadowExpire', '1'),
      reset: (name) => change(dnOf(name), 'replace', 'userPassword', 'another'),
      reused: (name) => endings.deleted(name).then(() => addPerson(name)),
    };
    for (const [ending, bringAbout] of Object.entries(endings)) {
      const user = `${way}-${ending}`;
      await addPerson(user);
      const { token } = await first.logIn(user, 'unheard-of');
      const older = await releasedToken(fleet, { user, eauth: 'ldap' });
      expect(await Promise.all([token, older].map(second.session)), ending).toMatchObject([{ user }, { user }]);
      await bringAbout(user);
      expect(await second.session(token), ending).toBe(401);
      if (ending === 'reset' || ending === 'reused') continue;
      expect([await second.session(older), await first.logIn(user, 'unheard-of')], ending).toEqual([401, 401]);
    }

    await addPerson(way);
    await change(ops, 'add', 'memberUid', way);
    const { token, perms } = await first.logIn(way, 'unheard-of');
    expect(perms).toEqual(['pkg.*', 'cmd.*']);
    await change(ops, 'delete', 'memberUid', way);
    expect((await second.session(token)).perms).toEqual(['cmd.*']);

    await freeze(slapd.pid);
    expect(await second.session(token).finally(() => signalChild(slapd, 'SIGCONT'))).toBe(503);
    expect(await second.session(token)).toMatchObject({ user: way });
    const stored = readdirSync(fleet.path('master'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
    expect([...stored, first.process.stderr, second.process.stderr].join().includes('unheard-of')).toBe(false);
  });

  test('gives up on a silent server, and asks the next', async () => {
    let ended = 0;
    const silent = createServer((socket) => socket.resume().on('close', () => ended++)).listen(0, '127.0.0.1');
    onTestFinished(() => silent.close());
    await once(silent, 'listening');
    const uri = `ldap://127.0.0.1:${silent.address().port} ldap://127.0.0.1:${port}`;
    const api = await startApi(fleet, byLdap({ ...SEARCH, uri, timeout: 2 }));
    expect(await api.logIn('ann', 'ann-pw')).toMatchObject({ user: 'ann' });
    await expect.poll(() => ended).toBe(1);
  });
});

test.each([
  ['set auth.ldap.bindpw', byLdap({ binddn: SEARCH.binddn })],
  ['must compare an attribute', byLdap({ ...SEARCH, filter: 'uid=ann' })],
  ['no Jinja but', byLdap({ ...SEARCH, filter: 'uid={{ username|lower }}' })],
  ['on top of TLS', byLdap({ ...SEARCH, tls: true, starttls: true })],
  ['is not supported', byLdap(SEARCH, { external_auth: { ldap: { ann: [{ 'ldap(OU=web)': ['test.ping'] }] } } })],
])('does not start, and says "%s"', async (message, settings) => {
  expect(await refusalToStart(fleet, settings)).toContain(message);
});
