import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMinionConfig, minionPaths } from '@muster/config';
import { listenLocal, responderFor } from '@muster/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { daemonSocketMethods, keptLink } from '../src/daemon-socket.ts';

test('a kept link fails at once without a daemon, waits if it may, and goes on with a new daemon', async () => {
  const root = mkdtempSync(join(tmpdir(), 'muster-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, 'minion'), JSON.stringify({ id: 'one', root_dir: root }));
  const config = loadMinionConfig(root);
  const listen = (trouble) => {
    const handlers = { 'link.status': () => ({ trouble }) };
    return listenLocal(minionPaths(config).socket, responderFor({ table: daemonSocketMethods, handlers }));
  };
  const link = keptLink(config);
  const ask = async (patienceMs) => (await link(patienceMs).call('link.status', {})).trouble;

  const waiting = ask(30_000);
  await expect(ask(0)).rejects.toMatchObject({ code: 'ENOENT' });
  const first = await listen('first');
  expect(await waiting).toBe('first');

  // The call is made before this process has had a turn in which to see the connection end.
  const closed = first.close();
  const next = ask(30_000);
  await closed;
  const second = await listen('second');
  onTestFinished(() => second.close());
  expect(await next).toBe('second');
});
