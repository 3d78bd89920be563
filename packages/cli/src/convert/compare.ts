import { fork } from 'node:child_process';
import { join } from 'node:path';
import { type MinionConfig, ownProcessEnvironment } from '@muster/config';
import { COMPARISON_ROLE } from '@muster/minion';
import { decode, encode, MESSAGE_LIMITS } from '@muster/protocol';
import { t, type Value } from '@muster/values';
import { type Comparison, compareRuns } from './differences.ts';

const answer = t.record({ ofSalt: t.any.optional(), ofMuster: t.any.optional(), problem: t.string.optional() });

const unmade = (problem: string): Comparison => ({ states: 0, failing: 0, differences: [], problem });

/** `mods` names state files, as `state.apply` takes them. Without it the runs are highstates. */
export async function compareDryRuns(config: MinionConfig, python: string, mods?: string): Promise<Comparison> {
  // Every program is bundled into the same folder.
  const child = fork(join(__dirname, 'job.cjs'), [COMPARISON_ROLE], {
    env: ownProcessEnvironment(),
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  child.send(encode({ opts: config.opts, python, mods }));
  const reply = await new Promise<Value | undefined>((resolve, reject) => {
    child.on('message', (message: Uint8Array) => resolve(decode(message, { ...MESSAGE_LIMITS, bytes: Infinity })));
    child.on('error', reject).on('close', () => resolve(undefined));
  });
  if (reply === undefined) return unmade('The process of the dry runs ended without an answer');
  const { ofSalt = null, ofMuster = null, problem } = answer.read(reply);
  return problem === undefined ? compareRuns(ofSalt, ofMuster) : unmade(problem);
}
