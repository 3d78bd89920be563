import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { ExecutionError, splitWords } from '@muster/host';
import { BACKOFF, eventTag, pause, retryDelay } from '@muster/protocol';
import { deserialize, type Engine, flag, isNeverTaken, type MinionRuntime, seconds } from '@muster/runtime';
import { type Dict, equals, messageOf, str, t } from '@muster/values';

/** Without one, a command that ends at once would take a processor. */
const SHORTEST_PAUSE_MS = 100;
const KEPT_ERROR_BYTES = 4000;

function readSettings(settings: Dict) {
  const fields = {
    cmd: t.text.refined('a command', (text) => (text.trim() ? splitWords(text) : undefined)),
    output: t.oneOf(['json', 'yaml']).default('json'),
    interval: seconds.default(1),
    onchange: flag.default(false),
  };
  const [unknown] = [...settings.keys()].map(str).filter((key) => !Object.hasOwn(fields, key));
  if (unknown !== undefined) throw new ExecutionError(`script has no setting ${unknown}`);
  return t.record(fields).read(settings);
}

/** Waits for a master that is away. The command then waits too, once its pipe is full. */
async function sendPatiently({ services }: MinionRuntime, tag: string, data: Dict): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      return await services.events.send(tag, data);
    } catch (error) {
      if (isNeverTaken(error)) throw error;
      await pause(retryDelay(BACKOFF.storage, failures));
    }
  }
}

async function start(runtime: MinionRuntime, settings: Dict): Promise<void> {
  const { cmd, output, interval, onchange } = readSettings(settings);
  const event = t.record({ tag: eventTag.optional(), data: t.dict.default(new Map()) });
  const last = new Map<string, Dict>();
  let [complaints, earlier] = [new Set<string>(), new Set<string>()];
  /** A command that fails in the same way at each run is logged once. */
  const complain = (complaint: string): void => {
    if (!earlier.has(complaint) && !complaints.has(complaint)) runtime.log.error(`${cmd[0]} ${complaint}`);
    if (complaints.size < 100) complaints.add(complaint);
  };

  async function fire(line: string): Promise<void> {
    const { tag, data: given } = event.read(deserialize(output, line));
    const data = given.size > 0 && !given.has('id') ? new Map(given).set('id', runtime.config.id) : given;
    if (tag === undefined || equals(last.get(tag) ?? null, data)) return;
    await sendPatiently(runtime, tag, data);
    if (onchange) last.set(tag, data);
  }

  async function readOutput(input: Readable): Promise<void> {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }))
      if (line.trim())
        await fire(line).catch((error) => complain(`printed a line that was not fired: ${messageOf(error)}`));
  }

  for (; ; await pause(Math.max(SHORTEST_PAUSE_MS, interval * 1000))) {
    const spec = { argv: cmd, env: process.env, cwd: '/', readOutput, outputLimit: KEPT_ERROR_BYTES };
    const { retcode, stderr } = await runtime.host.runProcess(spec);
    if (retcode !== 0) complain(`failed with status ${retcode}: ${stderr.toString().trim()}`);
    [complaints, earlier] = [new Set(), complaints];
  }
}

/** Runs a command again and again, and fires each line that it prints as an event. */
export function scriptEngine(): Engine {
  return { name: 'script', check: (settings) => void readSettings(settings), start };
}
