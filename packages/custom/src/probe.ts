import { fork } from 'node:child_process';
import { join } from 'node:path';
import { type MinionConfig, ownProcessEnvironment } from '@muster/config';
import { killProcessTree } from '@muster/host';
import { decode, encode } from '@muster/protocol';
import { type Dict, type Infer, messageOf, t } from '@muster/values';
import type { CustomSource } from './language.ts';
import { CUSTOM_KINDS } from './manifest.ts';

/** The argument that makes the program of jobs answer a probe. */
export const PROBE_ROLE = 'probe';

export const probeRequest = t.record({
  question: t.oneOf(['members', 'grains']),
  opts: t.dict,
  grains: t.dict,
  sources: t.list(
    t.record({ kind: t.oneOf(CUSTOM_KINDS), path: t.string, root: t.string, needsSalt: t.boolean.optional() }),
  ),
});
export type ProbeRequest = Infer<typeof probeRequest>;

const probeAnswer = t.record({ value: t.any.optional(), problem: t.string.optional() });
export type ProbeAnswer = Infer<typeof probeAnswer>;

/** Gives at least one answer. If the process is lost, the last one blames the source that it was working on. */
function askOneProcess(request: ProbeRequest, seconds: number): Promise<ProbeAnswer[]> {
  // Every program is bundled into the same folder.
  const child = fork(join(__dirname, 'job.cjs'), [PROBE_ROLE], {
    env: ownProcessEnvironment(),
    serialization: 'advanced',
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const answers: ProbeAnswer[] = [];
  return new Promise((resolve) => {
    let hasEnded = false;
    const timer = setTimeout(() => end(`it took more than custom_module_timeout (${seconds} s)`), seconds * 1000);
    function end(problem?: string): void {
      if (hasEnded) return;
      hasEnded = true;
      clearTimeout(timer);
      if (child.pid !== undefined) killProcessTree(child.pid, 'SIGKILL');
      resolve(problem === undefined ? answers : [...answers, { problem }]);
    }
    child.on('error', (error) => end(`its process failed: ${messageOf(error)}`));
    child.on('close', (code, signal) => end(`its process ended with ${signal ?? `code ${code}`}`));
    child.on('message', (message: Uint8Array) => {
      if (hasEnded) return;
      try {
        answers.push(probeAnswer.read(decode(message)));
      } catch (error) {
        answers.push({ problem: `its answer cannot be read: ${messageOf(error)}` });
      }
      if (answers.length === request.sources.length) end();
      else timer.refresh();
    });
    // A failure to send shows as the end of the process.
    if (child.connected) child.send(encode(request), () => {});
  });
}

/** Loads sources in another process, so that one that hangs or exits costs only its own answer. */
export async function probe(
  question: ProbeRequest['question'],
  { config, grains }: { readonly config: MinionConfig; readonly grains: Dict },
  sources: readonly CustomSource[],
): Promise<ProbeAnswer[]> {
  const answers: ProbeAnswer[] = [];
  while (answers.length < sources.length) {
    const request = {
      question,
      opts: config.opts,
      grains,
      sources: sources.slice(answers.length).map((source) => ({ needsSalt: false, ...source })),
    };
    answers.push(...(await askOneProcess(request, config.custom_module_timeout)));
  }
  return answers;
}
