import { readFileSync, readSync, writeSync } from 'node:fs';
import { constants } from 'node:os';
import { counters } from './counters.ts';
import type { FuzzTarget } from './target.ts';

const [INPUT, CONTROL, STATUS] = [0, 3, 4];
const MAX_INPUT_BYTES = 1024 * 1024;
/** The heap has its own cap. This one also counts buffers. */
const MAX_RESIDENT_KIB = 1024 * 1024;

/** AFL++'s fork server protocol: it asks for a run, and is told a process id and then a wait status. */
async function serve(target: FuzzTarget): Promise<void> {
  // Most inputs are refused, and the stack of each refusal would take most of the time.
  Error.stackTraceLimit = 0;
  const space = Buffer.alloc(MAX_INPUT_BYTES);
  while (readSync(CONTROL, new Uint32Array(1)) > 0) {
    counters.fill(0);
    writeSync(STATUS, Uint32Array.of(process.pid));
    const input = Buffer.from(space.subarray(0, readSync(INPUT, space, 0, space.length, 0)));
    let status = 0;
    try {
      await target.check(input);
    } catch {
      status = constants.signals.SIGABRT;
    }
    if (process.resourceUsage().maxRSS > MAX_RESIDENT_KIB) process.abort();
    writeSync(STATUS, Uint32Array.of(status));
  }
}

/** Shows what each file throws, and prints how many probes they reach together. */
async function replay(target: FuzzTarget, files: readonly string[]): Promise<void> {
  for (const file of files) {
    try {
      await target.check(readFileSync(file));
    } catch (error) {
      console.error(file, error);
      process.exitCode = 1;
    }
  }
  console.log(String(counters.filter(Boolean).length));
}

export function work(target: FuzzTarget): Promise<void> {
  const files = process.argv.slice(2);
  return files.length > 0 ? replay(target, files) : serve(target);
}
