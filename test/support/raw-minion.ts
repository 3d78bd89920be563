import { randomUUID } from 'node:crypto';
import {
  Channel,
  daemonMethods,
  encode,
  generateIdentity,
  identityOf,
  initiate,
  keyFromPem,
  PROTOCOL_LABEL,
  RpcClient,
} from '@muster/protocol';
import { t } from '@muster/values';
import { Dealer } from 'zeromq';

export const newIdentity = () => identityOf(keyFromPem('PRIVATE', generateIdentity().privatePem));

/** Any method can be called with any parameters, and any answer is taken. */
const ANY_METHOD = new Proxy(daemonMethods, { get: () => ({ params: t.any, result: t.any }) });

/** A minion that signs in to a test fleet by hand, and then does as the test says. `tamper` may replace each frame. */
export async function rawMinion(fleet, id, { role = 'caller', identity = newIdentity(), invitation } = {}) {
  const socket = new Dealer({ linger: 0, reconnectInterval: -1, sendTimeout: 0, sendHighWaterMark: 0 });
  const minion = { identity, isClosed: false, tamper: (frame) => [frame], close: () => socket.close() };
  minion.write = (frame) => socket.closed || socket.send(frame).catch(() => {});
  const rpc = new RpcClient(ANY_METHOD, (message) => minion.channel.send('request', message));
  minion.call = (method, params = {}) => rpc.call(method, params);
  socket.events.on('disconnect', () => {
    minion.isClosed = true;
    rpc.fail(new Error('closed by the master'));
    socket.close();
  });
  socket.connect(`tcp://127.0.0.1:${fleet.ports.ret_port}`);

  const handshake = initiate({ identity, prologue: PROTOCOL_LABEL });
  minion.write(Buffer.concat([PROTOCOL_LABEL, handshake.first]));
  const [second] = await socket.receive();
  const { third, keys } = handshake
    .readSecond(second)
    .writeThird(encode({ id, role, instance: randomUUID(), invitation }));
  minion.verdict = await new Promise((resolve) => {
    minion.channel = new Channel('minion', keys, {
      write: (_stream, frame) => minion.tamper(frame).forEach(minion.write),
      onMessage: (_stream, message) => rpc.receive(message),
      onSignal(signal) {
        minion.firstSignal ??= signal;
        resolve(signal.get('type'));
      },
    });
    socket.events.on('disconnect', () => resolve('closed'));
    minion.write(third);
    void (async () => {
      for await (const [frame] of socket) minion.channel.receive('reply', frame);
    })().catch(() => {});
  });
  return minion;
}
