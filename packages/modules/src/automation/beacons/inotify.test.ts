import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { dict } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { inotifyBeacon } from './inotify.ts';

test('a beacon that is closed watches no more', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'muster-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [closed, open] = [0, 1].map(() => inotifyBeacon(dict({ files: { [folder]: { mask: ['create'] } } })));
  onTestFinished(open.close);
  for (const poll of [closed, open]) poll({});
  closed.close();
  writeFileSync(join(folder, 'new'), '');
  await expect.poll(() => open({})).toHaveLength(1);
  expect(closed({})).toEqual([]);
});

test('changes past the limit of one interval are counted in the log', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'muster-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const logged = [];
  const runtime = { log: { error: (line) => logged.push(line) } };
  const poll = inotifyBeacon(dict({ files: { [folder]: { mask: ['create'] } } }));
  poll(runtime);
  for (let n = 0; n < 10_005; n++) writeFileSync(join(folder, String(n)), '');
  // The kernel has queued them all by now, and a whole turn of the event loop reads its queue to the end.
  await setImmediate();
  await setImmediate();
  expect(poll(runtime)).toHaveLength(10_000);
  expect(logged).toEqual([expect.stringContaining('dropped 5 changes')]);
});
