import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

test("nginx's functions, a password file, rsync from the file server, and searches in a directory", async () => {
  const machine = await startMachine();
  await machine.write(
    '/etc/nginx/nginx.conf',
    'events {}\nhttp { server { listen 127.0.0.1:80; location /status { stub_status; } } }\n',
  );
  expect(
    await machine.callEach('nginx', {
      version: 'version()',
      built: 'build_info()',
      test: 'configtest().result',
      start: `signal('start')`,
      status: 'status()',
    }),
  ).toEqual({
    version: expect.stringMatching(/^1\.\d+\.\d+/),
    built: { info: expect.any(Array), 'build arguments': expect.arrayContaining(['--prefix=/usr/share/nginx']) },
    test: true,
    start: 'Command: "nginx" completed successfully!',
    status: { 'active connections': 1, accepted: 1, handled: 1, requests: 1, reading: 0, writing: 1, waiting: 0 },
  });

  await machine.sh('printf %s "$(htpasswd -nb old first)" >/srv/users');
  const users = await machine.apply(`
new: {webutil.user_exists: [password: second, htpasswd_file: /srv/users]}
'#comment': {webutil.user_exists: [password: third, htpasswd_file: /srv/users]}`);
  expect(verdicts(users)).toEqual({ new: 'true changed', '#comment': 'false same' });
  await machine.sh('htpasswd -vb /srv/users old first; htpasswd -vb /srv/users new second');

  await machine.write('/srv/salt/site/deep/page', 'text');
  await machine.sh('mkdir /srv/from /srv/to; echo a >/srv/from/a; cp -a /srv/from/. /srv/to; chmod 600 /srv/from/a');
  const copies = `/srv/site: {rsync.synchronized: [source: salt://site, prepare: true]}
/srv/to: {rsync.synchronized: [source: /srv/from/, additional_opts: [-q]]}`;
  const preview = await machine.apply(copies, 'test=True');
  expect(preview['/srv/to'].changes).toEqual({ copied: 'a', deleted: 'N/A' });
  expect(Object.values(verdicts(await machine.apply(copies)))).toEqual(['true changed', 'true changed']);
  expect(Object.values(verdicts(await machine.apply(copies)))).toEqual(['true same', 'true same']);
  expect(await machine.sh('stat -c %a /srv/site /srv/site/deep /srv/site/deep/page /srv/to/a')).toBe(
    '755\n755\n644\n600',
  );

  await machine.write(
    '/srv/ldap/slapd.conf',
    `include /etc/ldap/schema/core.schema
TLSCertificateFile /srv/ldap/crt
TLSCertificateKeyFile /srv/ldap/key
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
suffix o=test
directory /srv/ldap
access to attrs=sn by users read
access to * by * read
`,
  );
  await machine.sh(
    `cd /srv/ldap; slapadd -f slapd.conf
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt -subj /CN=localhost -addext subjectAltName=DNS:localhost`,
    'dn: o=test\nobjectClass: organization\n\ndn: cn=ann,o=test\nobjectClass: person\nsn: Lee\nuserPassword: ann-pw\ndescription: one\ndescription: two\n',
  );
  await machine.serve(
    `slapd -d 0 -f /srv/ldap/slapd.conf -h 'ldapi://%2Frun%2Fldapi ldap://127.0.0.1 ldaps://127.0.0.1'`,
    636,
  );
  const trust = `'cacertfile': '/srv/ldap/crt'`;
  const surname = (spec: string) => `search(${spec}, 'o=test', 'onelevel', 'cn=ann')['cn=ann,o=test'].sn[0].decode()`;
  expect(
    await machine.callEach('ldap3', {
      anonymous: `search({'url': 'ldaps://localhost', 'tls': {${trust}}}, 'o=test', filterstr='cn=ann', attrlist=['description', 'sn']) | string`,
      bound: surname(
        `{'url': 'ldap://localhost', 'tls': {'starttls': true, ${trust}}, 'bind': {'dn': 'cn=ann,o=test', 'password': 'ann-pw'}}`,
      ),
      local: surname(`{'bind': {'method': 'sasl'}}`),
      missing: `search({}, 'cn=none,o=test')`,
    }),
  ).toEqual({
    anonymous: "{'cn=ann,o=test': {'description': [b'one', b'two']}}",
    bound: 'Lee',
    local: 'Lee',
    missing: {},
  });
  const untrusted = await machine.attempt(`salt-call ldap3.search '{url: "ldaps://localhost"}' base=o=test 2>&1`);
  expect([untrusted.status, untrusted.stdout]).toEqual([1, expect.stringContaining('self-signed certificate')]);
});
