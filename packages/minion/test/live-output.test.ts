import { silentLogger } from '@muster/config';
import { Secrets } from '@muster/runtime';
import { expect, test } from 'vitest';
import { LiveOutput } from '../src/jobs/live-output.ts';

const MASK = '**********';

function newOutput(secrets = [], state = { followers: 1 }) {
  const sent = [];
  const call = async (_, { part, text }) =>
    state.isDown ? Promise.reject(new Error('No daemon')) : sent.push([part, text]);
  const parts = { jid: '1', master: { call }, secrets: new Secrets(secrets), log: silentLogger };
  const live = new LiveOutput({ ...parts, followers: () => state.followers });
  const writer = live.open(['stdout']);
  const write = (text, stream = 'stdout') => writer.write(stream, Buffer.from(text));
  const finish = () => {
    writer.end();
    return live.finish();
  };
  return { sent, state, write, finish, text: () => sent.map(([, text]) => text).join('') };
}

test('whole lines go at once, and a character or a secret that arrives in pieces stays whole', async () => {
  const { write, finish, text } = newOutput(['hunter22']);
  write(Buffer.from('one\nhunt é').subarray(0, -1));
  write('not returned\n', 'stderr');
  await expect.poll(text).toBe('one\n');
  write(Buffer.concat([Buffer.from('é').subarray(1), Buffer.from('\nhunt')]));
  await expect.poll(text).toBe('one\nhunt é\n');
  write('er22');
  await finish();
  expect(text()).toBe(`one\nhunt é\n${MASK}\n`);
});

test.each([
  ['cd\nef!\n', `key=${MASK}!\n`],
  ['no\n', 'key=ab\nno\n'],
])('a line that may begin a secret waits for the next, which is %j', async (rest, shown) => {
  const { write, finish, text } = newOutput(['ab\ncd\nef']);
  write('first\nkey=ab\n');
  await expect.poll(text).toBe('first\n');
  write(rest);
  await finish();
  expect(text()).toBe(`first\n${shown}`);
});

test('a short secret that is the whole output is masked, as it is in the return', async () => {
  const { write, finish, text } = newOutput(['123']);
  write('123\n');
  await finish();
  expect(text()).toBe(`${MASK}\n`);
});

test('a long line goes in parts that cut no character', async () => {
  const { write, finish, sent, text } = newOutput();
  const line = `a${'😀'.repeat(20_000)}\n`;
  write(line);
  await finish();
  expect([text() === line, sent.map(([, part]) => part.isWellFormed())]).toEqual([true, [true, true, true]]);
});

test('nothing is sent without a follower, and each new one gets all from the beginning', async () => {
  const { write, finish, sent, state } = newOutput([], { followers: 0 });
  write('one\n');
  expect(sent).toEqual([]);
  state.followers++;
  await expect.poll(() => sent).toEqual([[0, 'one\n']]);
  state.followers++;
  write('two\n');
  await finish();
  expect(sent.map(([part]) => part)).toEqual([0, 0, 1]);
});

test('a part that does not get through is sent later', async () => {
  const { write, finish, sent, state } = newOutput([], { followers: 1, isDown: true });
  write('one\n');
  state.isDown = false;
  await finish();
  expect(sent).toEqual([[0, 'one\n']]);
});
