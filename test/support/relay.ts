import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from './fleet.ts';

/** Forwards a port, as NAT does. While it is cut, bytes vanish and neither end is told. `losesReplies` cuts one way. */
export async function relayPort(target, onFinished) {
  const sockets = new Set();
  const relay = { port: await freePort(), isCut: false, losesReplies: false, onConnection() {} };
  const server = createServer((near) => {
    relay.onConnection();
    const far = connect(target, '127.0.0.1');
    // A connection that has lost bytes never carries any again.
    let isBroken = false;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => {});
      from.on('data', (bytes) => {
        isBroken ||= relay.isCut;
        if (!isBroken && !(from === far && relay.losesReplies)) to.write(bytes);
      });
      from.on('close', () => relay.isCut || to.destroy());
    }
  });
  await once(server.listen(relay.port, '127.0.0.1'), 'listening');
  onFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return relay;
}

/** Both of a master's ports behind relays. `settings` makes a minion use them. */
export async function relayTo(fleet, onFinished) {
  const request = await relayPort(fleet.ports.ret_port, onFinished);
  const publish = await relayPort(fleet.ports.publish_port, onFinished);
  return { request, publish, settings: { master_port: request.port, publish_port: publish.port } };
}
