import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { TestMinion } from '../../test/support.ts';

test('network.netstat shows a listening socket with its process', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  expect(await new TestMinion().returnOf('network.netstat')).toContainEqual(
    expect.objectContaining({
      proto: 'tcp',
      'local-address': `127.0.0.1:${(server.address() as AddressInfo).port}`,
      'remote-address': '0.0.0.0:*',
      state: 'LISTEN',
      user: String(process.geteuid?.()),
      program: expect.stringMatching(`^${process.pid}/`),
    }),
  );
});
