import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { findTcpPeer, looksLocal, mayHold } from '../src/salt-clients/tcp-peer.ts';

const hasIpv6 = Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === '::1'));

async function accepted(bound: string, host: string) {
  const server = createServer().listen(0, bound);
  await once(server, 'listening');
  const client = connect({ host, port: server.address().port });
  const [socket] = await once(server, 'connection');
  onTestFinished(() => {
    for (const end of [client, socket]) end.destroy();
    server.close();
  });
  const { localAddress, localPort, remoteAddress, remotePort } = socket;
  return { localAddress, localPort, remoteAddress, remotePort };
}

test.for([
  ['127.0.0.1', '127.0.0.1'],
  ...(hasIpv6
    ? [
        ['::1', '::1'],
        ['::ffff:127.0.0.1', '127.0.0.1'],
        ['127.0.0.1', '::ffff:127.0.0.1'],
      ]
    : []),
])('finds the user and the process that came to %s by way of %s', async ([bound, host]) => {
  const ends = await accepted(bound, host);
  const peer = await findTcpPeer(ends);
  expect([looksLocal(ends), peer?.uid]).toEqual([true, process.getuid()]);
  expect([await mayHold(process.pid, peer), await mayHold(process.pid, { ...peer, inode: '0' })]).toEqual([
    true,
    false,
  ]);
});

test("another machine is not taken for this one, nor another address for one's own with the same port", async () => {
  const ends = await accepted('127.0.0.1', '127.0.0.1');
  for (const remoteAddress of ['192.0.2.7', '::ffff:192.0.2.7', '2001:db8::1', undefined])
    expect(looksLocal({ ...ends, remoteAddress })).toBe(false);
  expect(await findTcpPeer({ ...ends, remoteAddress: '127.0.0.2' })).toBeUndefined();
});
