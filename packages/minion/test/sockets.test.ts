import { expect, onTestFinished, test } from 'vitest';
import { Dealer } from 'zeromq';
import { closeSocket, watchSocket } from '../src/link/sockets.ts';

// A signal has to hit within microseconds to cause these, so the failure is put in by hand.
test.each([
  ['EINTR', false],
  ['EMFILE', false],
  ['EADDRINUSE', true],
])('a socket whose monitor failed with %s is closed: %j', (code, isClosed) => {
  const failure = Object.assign(new Error('The monitor failed'), { code });
  class Unlucky extends Dealer {
    get events() {
      throw failure;
    }
  }
  const socket = new Unlucky({ linger: 0 });
  onTestFinished(() => socket.close());
  expect(() => watchSocket(socket, 'tcp://127.0.0.1:1', {})).toThrow(failure);
  closeSocket(socket);
  expect(socket.closed).toBe(isClosed);
});
