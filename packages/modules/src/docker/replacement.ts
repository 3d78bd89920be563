import { randomBytes } from 'node:crypto';
import { ExecutionError, sleep } from '@muster/host';
import { messageOf } from '@muster/values';
import {
  type Container,
  type Created,
  conditionOf,
  create,
  findContainer,
  inspect,
  nameOf,
  remove,
  signal,
  stop,
} from './containers.ts';
import type { Definition } from './definition.ts';
import type { ActingEngine } from './engine.ts';
import { logsOf } from './output.ts';

/** A program that refuses its settings ends at once. The old container is kept for this long, to go back to. */
const PROBATION_MS = 1000;
const SHOWN_LINES = 10;
const PORT_PATIENCE_MS = 15_000;
const PORT_POLL_MS = 100;

/** Throws unless the container runs, with the end of its log. */
export async function expectRunning(engine: ActingEngine, id: string, isNew: boolean): Promise<void> {
  const found = await findContainer(engine, id);
  if (!found) throw new ExecutionError('The container ended, and was removed');
  const { Running, Restarting, ExitCode } = found.State;
  if (Running && !Restarting && !(isNew && found.RestartCount)) return;
  // Not every log driver can be read.
  const log = (await logsOf(engine, found, { tail: SHOWN_LINES }).catch(() => '')).trim();
  engine.runtime.services.secrets.withhold([log].filter(Boolean));
  throw new ExecutionError(
    `The container is not running: it ended with status ${ExitCode}${log && `, after writing:\n${log}\n`}`,
  );
}

/** After a start that failed, podman's service keeps listening on the container's ports for a moment. */
async function startAgain(engine: ActingEngine, id: string): Promise<void> {
  const deadline = performance.now() + PORT_PATIENCE_MS;
  for (;;) {
    try {
      return await signal(engine, id, 'start');
    } catch (error) {
      if (!/address already in use/.test(messageOf(error)) || performance.now() > deadline) throw error;
      await sleep(PORT_POLL_MS);
    }
  }
}

async function restore(engine: ActingEngine, old: Container, newId: string): Promise<string> {
  const name = nameOf(old);
  const kept = await findContainer(engine, old.Id);
  await remove(engine, newId, { force: true, v: true });
  if (!kept) return 'The engine has removed the old container, which had auto_remove';
  if (nameOf(kept) !== name) await signal(engine, old.Id, 'rename', { name });
  if (conditionOf(old) !== 'stopped' && conditionOf(kept) === 'stopped') await startAgain(engine, old.Id);
  if (old.State.Paused && !kept.State.Paused) await signal(engine, old.Id, 'pause');
  return 'The old container was kept';
}

interface Replacing {
  readonly image: string;
  readonly definition: Definition;
  readonly start: boolean;
  readonly timeout: number | undefined;
}

/** Puts a new container in the place of `old`, which is removed last. If anything fails before, `old` is put back. */
export async function replace(
  engine: ActingEngine,
  old: Container,
  { image, definition, start, timeout }: Replacing,
): Promise<Created> {
  const name = nameOf(old);
  const created = await create(engine, image, `${name}-new-${randomBytes(4).toString('hex')}`, definition);
  const aside = `${name}-old-${old.Id.slice(0, 12)}`;
  try {
    // Renamed while it runs, since one with auto_remove keeps its name for a moment after it has stopped.
    await signal(engine, old.Id, 'rename', { name: aside });
    await signal(engine, created.Id, 'rename', { name });
    if (conditionOf(old) !== 'stopped') await stop(engine, await inspect(engine, old.Id), timeout);
    if (start) {
      await signal(engine, created.Id, 'start');
      await sleep(PROBATION_MS);
      await expectRunning(engine, created.Id, true);
    }
  } catch (error) {
    const outcome = await restore(engine, old, created.Id).catch(
      (failure) => `The old container, ${old.Id.slice(0, 12)}, could not be put back: ${messageOf(failure)}`,
    );
    throw new ExecutionError(`${name} was not replaced. ${outcome}. ${messageOf(error)}`);
  }
  const warnings = await remove(engine, old.Id).then(
    () => [],
    (error) => [`The old container is left as ${aside}: ${messageOf(error)}`],
  );
  return { Id: created.Id, Warnings: [...(created.Warnings ?? []), ...warnings] };
}
