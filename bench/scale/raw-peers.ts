// One process of bare peers: each opens what it is sent and seals an answer, and does nothing else.
import { context, Dealer, Subscriber } from 'zeromq';
import { nameOf, open, seal } from './raw-seal.ts';

const [publishPort, requestPort, first = 0, count = 0] = process.argv.slice(2).map(Number);
context.maxSockets = 2 * count + 10;
process.on('disconnect', () => process.exit(0));

async function runPeer(name: Buffer): Promise<void> {
  const subscriber = new Subscriber({ linger: 0 });
  const dealer = new Dealer({ linger: 0 });
  subscriber.subscribe(name);
  subscriber.connect(`tcp://127.0.0.1:${publishPort}`);
  dealer.connect(`tcp://127.0.0.1:${requestPort}`);
  let round = 0;
  for await (const [frame = Buffer.alloc(0)] of subscriber) {
    const job = open(name, round++, frame.subarray(name.length));
    await dealer.send(Buffer.concat([name, seal(name, round++, job)]));
  }
}

for (let index = first; index < first + count; index++) void runPeer(nameOf(index));
