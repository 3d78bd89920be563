import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

// The tools change a stored policy also where the kernel has no SELinux. A distribution's takes seconds to build each time.
const POLICY = `
(class file (read)) (classorder (file)) (sid kernel) (sidorder (kernel)) (mls true) (sensitivity s0)
(sensitivityorder (s0)) (category c0) (categoryorder (c0)) (sensitivitycategory s0 (c0)) (user system_u)
(role object_r) (userrole system_u object_r) (userlevel system_u (s0)) (userrange system_u ((s0) (s0 (c0))))
(typeattribute port_type) (typeattribute file_type) (typeattribute device_node) (type web_port_t) (type ssh_port_t)
(type web_t) (type log_t) (typealias old_log_t) (typealiasactual old_log_t log_t)
(typeattributeset port_type (web_port_t ssh_port_t)) (typeattributeset file_type (web_t log_t))
(typeattributeset device_node (web_t)) (expandtypeattribute (port_type file_type device_node) false)
(roletype object_r port_type) (roletype object_r file_type)
(sidcontext kernel (system_u object_r web_t ((s0) (s0)))) (allow web_t log_t (file (read))) (boolean web_mail false)
(boolean web_db true) (portcon tcp 8080 (system_u object_r web_port_t ((s0) (s0))))
(filecon "/srv/www(/.*)?" any (system_u object_r web_t ((s0) (s0))))
(typeattribute cil_gen_require)`;

async function withPolicy() {
  const machine = await startMachine();
  await machine.write('/etc/selinux/config', 'SELINUX=permissive\nSELINUXTYPE=small\n');
  await machine.write('/tmp/base.cil', POLICY);
  await machine.sh('mkdir -p /etc/selinux/small/{policy,contexts/files}; semodule -i /tmp/base.cil');
  return machine;
}

const STORE = 'cat /var/lib/selinux/small/active/commit_num | od';

test('booleans, ports and file contexts are stored in the policy', async () => {
  const machine = await withPolicy();
  const changes = await machine.converge(
    `web_mail: {selinux.boolean: [value: true, persist: true]}
tcp/8080: {selinux.port_policy_present: [sel_type: ssh_port_t]}
range: {selinux.port_policy_present: [sel_type: web_port_t, protocol: udp, port: 20-21]}
/srv/www(/.*)?: {selinux.fcontext_policy_present: [sel_type: log_t]}
"/srv/it's\\\\.log": {selinux.fcontext_policy_present: [sel_type: old_log_t, filetype: f, sel_level: 's0:c0']}`,
    STORE,
  );
  expect(changes).toMatchObject({
    web_mail: { web_mail: { old: ['off', 'off'], new: ['on', 'on'] } },
    'tcp/8080': { old: { sel_type: 'web_port_t' }, new: { sel_type: 'ssh_port_t', protocol: 'tcp', port: '8080' } },
    range: { old: null, new: { port: '20-21' } },
    '/srv/www(/.*)?': {
      old: { '/srv/www(/.*)?': { sel_type: 'web_t' } },
      new: { '/srv/www(/.*)?': { filetype: 'all files', sel_type: 'log_t' } },
    },
  });
  expect(await machine.sh('tail -n 2 /etc/selinux/small/contexts/files/file_contexts.local')).toMatch(
    /www\(\/\.\*\)\? +system_u:object_r:log_t:s0\n\/srv\/it's\\\.log -- +system_u:object_r:log_t:s0:c0$/,
  );

  const removed = await machine.apply(`udp/20-21: selinux.port_policy_absent
tcp/8080: {selinux.port_policy_absent: [sel_type: web_port_t]}
override: {selinux.fcontext_policy_absent: [name: '/srv/www(/.*)?']}
base: {selinux.fcontext_policy_absent: [name: '/srv/www(/.*)?']}
tcp/81: {selinux.port_policy_present: [sel_type: log_t]}`);
  expect(removed).toMatchObject({
    'udp/20-21': { result: true, changes: { old: { sel_type: 'web_port_t' }, new: null } },
    'tcp/8080': { result: true, comment: 'There is no such rule for tcp/8080' },
    override: { result: true, changes: { old: { '/srv/www(/.*)?': { sel_type: 'log_t' } } } },
    base: { result: false, comment: expect.stringContaining('is part of the policy') },
    'tcp/81': { result: false, comment: expect.stringContaining('must be a port type') },
  });
  expect(await machine.sh('semanage port -E')).toBe("port -a -t ssh_port_t -r 's0' -p tcp 8080");
});

test('a module is installed again only if its file has changed', async () => {
  const machine = await withPolicy();
  const compile =
    'cd /tmp; cat >app.te; checkmodule -Mm -o app.mod app.te; semodule_package -m app.mod -o /srv/salt/v1.pp';
  const source = (type) => `module app 1.0; require { type ${type}; class file read; } allow ${type} self:file read;`;
  await machine.sh(compile, source('web_t'));
  await machine.write('/srv/salt/extra.cil', '(allow log_t web_t (file (read)))');
  const sls = `salt://v1.pp: selinux.module_install
extra: {selinux.module: [install: true, source: 'salt://extra.cil', module_state: Disabled]}`;
  expect(await machine.converge(sls, STORE)).toEqual({
    'salt://v1.pp': { app: { old: 'absent', new: 'installed' } },
    extra: { extra: { old: 'absent', new: 'disabled' } },
  });
  await machine.sh(compile, source('log_t'));
  expect(await machine.converge('salt://v1.pp: selinux.module_install\nextra: selinux.module_remove', STORE)).toEqual({
    'salt://v1.pp': { app: { old: 'enabled', new: 'replaced' } },
    extra: { extra: { old: 'installed', new: 'absent' } },
  });
  expect(await machine.call('selinux.list_semod')).toEqual({
    app: { Enabled: true, Version: null },
    base: { Enabled: true, Version: null },
  });
});
