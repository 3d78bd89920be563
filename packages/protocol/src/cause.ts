import { codeOf, type Schema, t } from '@muster/values';

const VARIABLE = 'MUSTER_CAUSE';
export const MAX_CAUSE_LENGTH = 4096;

/** Names the reactions that led to a job or an event. Only the reactor reads it, and everything else passes it on. */
export const cause: Schema<string | undefined> = /* @__PURE__ */ t.string
  .refined(`text of up to ${MAX_CAUSE_LENGTH} characters`, (text) =>
    text.length <= MAX_CAUSE_LENGTH ? text : undefined,
  )
  .optional();

/** The environment of a command that the job with this process runs. */
export function withCause(env: NodeJS.ProcessEnv, pid: number, given: string | undefined): NodeJS.ProcessEnv {
  return { ...env, [VARIABLE]: given === undefined ? undefined : `${pid} ${given}` };
}

/** For the process of a job. What it does from now on has this cause, and so has what the commands that it runs do. */
export function adoptCause(given: string | undefined): void {
  if (given === undefined) delete process.env[VARIABLE];
  else process.env[VARIABLE] = `${process.pid} ${given}`;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Nothing once the job has ended, since a service that it started acts for itself from then on. */
export function currentCause(): string | undefined {
  const [, pid, inherited] = /^([1-9]\d*) (.+)$/.exec(process.env[VARIABLE] ?? '') ?? [];
  return pid && isRunning(Number(pid)) ? inherited : undefined;
}
