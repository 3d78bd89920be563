import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

test('a zone and a service reach the kernel, and a zone that cannot be loaded is put back', async () => {
  const machine = await startMachine();
  await machine.sh(`mkdir -p /run/dbus; dbus-daemon --system --fork
firewalld --nofork --nopid </dev/null >/tmp/firewalld.log 2>&1 &`);
  await expect.poll(() => machine.sh('firewall-cmd --state')).toBe('running');
  const changes = await machine.converge(
    `
master: {firewalld.service: [ports: [4505-4506/tcp]]}
edge:
  firewalld.present:
    - services: [master]
    - sources: [10.1.0.0/16]
    - ports: [http/tcp, 100-200/tcp, 150-300/tcp]
    - prune_ports: true
    - port_fwd: ['22:2222:tcp']
    - rich_rules: ["rule family=ipv4 service name=ssh source not address='10.0.0.0/8' drop log limit value=1/minute"]
    - prune_rich_rules: true`,
    'ls -R /etc/firewalld',
  );
  expect(changes.master).toEqual({ ports: { old: [], new: ['4505-4506/tcp'] } });
  expect(Object.keys(changes.edge)).toEqual(['edge', 'ports', 'port_fwd', 'services', 'sources', 'rich_rules']);
  const inspect = 'nft list chain inet firewalld filter_IN_edge_allow; cat /etc/firewalld/zones/edge.xml';
  const before = await machine.sh(inspect);
  expect(before).toMatch(/dport 4505-4506 .*dport 80 .*dport 100-300 /s);

  // firewalld stores this rule, whose mask has a gap, and then fails to load it.
  const broken = await machine.apply(
    `edge: {firewalld.present: [rich_rules: ['rule family=ipv4 source address=10.0.0.0/255.0.255.0 accept']]}`,
  );
  expect(verdicts(broken)).toEqual({ edge: 'false same' });
  expect(broken.edge.comment).toContain('edge.xml was put back as it was');
  expect(await machine.sh(inspect)).toBe(before);
});
