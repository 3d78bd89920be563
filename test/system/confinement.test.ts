import { execFileSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Sandbox } from '../compat/sandbox.ts';
import { isolated } from '../faults/isolate.ts';
import { EXPOSURE } from '../support/exposure.ts';
import { BIN } from '../support/fleet.ts';
import { allProcesses, environmentOf, isAlive } from '../support/signals.ts';
import { startMachine } from './machine.ts';

const linesOf = (text) => text.split('\n').filter(Boolean);
const outputOf = ([command, ...args]) => linesOf(execFileSync(command, args, { encoding: 'utf8' }));

async function sandboxWith(settings = {}) {
  const box = await Sandbox.create(BIN, { name: 'confinement', case: [], ...settings });
  onTestFinished(box.close);
  /** A step's standard error is given as it was written. */
  const run = async (script) => linesOf((await box.step(`{ ${script}\n} >&2`)).errors);
  return { box, run };
}

test('the inspection sees that the real machine is exposed', () => {
  expect(outputOf(['bash', '-c', EXPOSURE])).toEqual(expect.arrayContaining(['processes', '/run']));
});

test.each([false, true])('a recorded case reaches nothing of the machine (overlay: %s)', async (overlay) => {
  const { run } = await sandboxWith({ overlay });
  expect(await run(`${EXPOSURE} echo inspected`)).toEqual(['inspected']);
});

test('the steps of a recorded case share their processes, and even a detached one ends with the sandbox', async () => {
  const { box, run } = await sandboxWith();
  const [root, pid] = await run(`echo $T; setsid sleep 300 >/dev/null 2>&1 &
    until [ "$(cat /proc/$!/comm)" = sleep ]; do :; done; echo $!`);
  expect(await run(`cat /proc/${pid}/comm`)).toEqual(['sleep']);
  const left = allProcesses().filter((each) => environmentOf(each).includes(`T=${root}`));
  expect(left).toHaveLength(1);
  box.close();
  await expect.poll(() => left.filter(isAlive)).toEqual([]);
});

test("the fault harness can write only its own network's settings", () => {
  expect(outputOf(isolated(['bash', '-c', EXPOSURE]))).toEqual(['/proc/sys/net']);
  expect(outputOf(isolated(['readlink', '/proc/self/ns/net']))).not.toEqual([readlinkSync('/proc/self/ns/net')]);
});

test.each([
  [undefined, ['/proc/sys/net']],
  ['systemd', ['/proc/sys/net', '/sys/fs/cgroup']],
])('a test machine with the init %s can write only %j, which are its own', async (init, writable) => {
  const machine = await startMachine({ init });
  expect(linesOf(await machine.sh(EXPOSURE))).toEqual(writable);
  for (const link of ['/proc/self/ns/net', '/proc/self/ns/cgroup']) {
    expect(await machine.sh(`readlink ${link}`)).not.toBe(readlinkSync(link));
  }
});
