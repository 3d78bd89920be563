import { randomInt } from 'node:crypto';
import type { MinionRuntime } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { bareLinesOf } from '../files/text.ts';
import { findUser } from '../host/accounts.ts';
import { complaintOf, operand, runTool, tryTool } from '../host/tool.ts';
import { observed } from '../observations.ts';

// The format that Salt has already written on the machines that move over.
const MARKER = '# Lines below here are managed by Salt, do not edit';
const IDENTIFIER = 'SALT_CRON_IDENTIFIER:';
const DISABLED = '#DISABLED#';

export const TIME_FIELDS = ['minute', 'hour', 'daymonth', 'month', 'dayweek'] as const;
const RANDOM_RANGES = [
  [0, 59],
  [0, 23],
  [1, 28],
  [1, 12],
  [0, 6],
] as const;

export interface CronJob {
  /** Five fields, or one such as `@reboot`. */
  readonly when: readonly string[];
  readonly cmd: string;
  readonly identifier: string | undefined;
  readonly comment: string | undefined;
  readonly commented: boolean;
}

export interface Crontab {
  /** What stands above the marker, and belongs to people. */
  readonly pre: readonly string[];
  readonly env: ReadonlyMap<string, string>;
  readonly jobs: readonly CronJob[];
  /** Lines below the marker that are none of the above. They are kept. */
  readonly strays: readonly string[];
}

export function parseCrontab(text: string): Crontab {
  const lines = bareLinesOf(text);
  const start = lines.includes(MARKER) ? lines.indexOf(MARKER) : lines.length;
  const [env, jobs, strays] = [new Map<string, string>(), [] as CronJob[], [] as string[]];
  let comments: string[] = [];
  for (const line of lines.slice(start + 1)) {
    const commented = line.startsWith(DISABLED);
    const [, when, cmd] =
      /^\s*(@\S+|[\d*]\S*(?:\s+\S+){4})\s+(.+)$/.exec(commented ? line.slice(DISABLED.length) : line) ?? [];
    const [, name, value = ''] = /^\s*(\w+)\s*=\s*(.*)$/.exec(line) ?? [];
    if (when && cmd) {
      const [comment, identifier] = comments
        .map((each) => each.replace(/^#\s?/, ''))
        .join('\n')
        .split(IDENTIFIER);
      jobs.push({
        when: when.split(/\s+/),
        cmd,
        commented,
        identifier: identifier || undefined,
        comment: comment?.trimEnd() || undefined,
      });
      comments = [];
    } else if (name) env.set(name, value);
    else if (line.startsWith('#') && line !== MARKER) comments.push(line);
    else if (line.trim() !== '' && line !== MARKER) strays.push(line);
  }
  return { pre: lines.slice(0, start), env, jobs, strays: [...strays, ...comments] };
}

function linesOfJob({ when, cmd, identifier, comment, commented }: CronJob): string[] {
  const heading = [comment?.replaceAll('\n', '\n# '), identifier && IDENTIFIER + identifier].filter(Boolean);
  return [
    ...(heading.length > 0 ? [`# ${heading.join(' ')}`] : []),
    `${commented ? DISABLED : ''}${when.join(' ')} ${cmd}`,
  ];
}

export function renderCrontab({ pre, env, jobs, strays }: Crontab): string {
  const ordered = jobs.toSorted((a, b) => b.when.length - a.when.length);
  return [
    ...pre,
    MARKER,
    ...[...env].map(([name, value]) => `${name}=${value}`),
    ...ordered.flatMap(linesOfJob),
    ...strays,
    '',
  ].join('\n');
}

/** A job is known by its identifier. One without is known by its command. */
export function findJob({ jobs }: Crontab, cmd: string, identifier: string | undefined): CronJob | undefined {
  return jobs.find((job) => (job.identifier === undefined ? job.cmd === cmd : job.identifier === identifier));
}

/** `random` and `from:to` are drawn once, and a value that was drawn earlier stays. */
function drawn(field: string, position: number, earlier: string | undefined): string {
  const bounds =
    field === 'random' ? RANDOM_RANGES[position] : /^\d+:\d+$/.test(field) ? field.split(':').map(Number) : undefined;
  if (!bounds) return field;
  const [least, most] = [Math.min(...bounds), Math.max(...bounds)];
  const stays =
    earlier !== undefined &&
    (field === 'random' ? earlier !== '*' : Number(earlier) >= least && Number(earlier) <= most);
  return stays ? earlier : String(randomInt(least, most + 1));
}

/** Nothing if the table has the job as it is wanted. */
export function withJob(table: Crontab, wanted: CronJob): Crontab | undefined {
  const old = findJob(table, wanted.cmd, wanted.identifier);
  const when = wanted.when.map((field, position) =>
    drawn(field.toLowerCase(), position, old?.when.length === wanted.when.length ? old.when[position] : undefined),
  );
  const job = { ...wanted, when, comment: wanted.comment?.trimEnd() ?? old?.comment };
  if (old && linesOfJob(old).join('\n') === linesOfJob(job).join('\n')) return undefined;
  return { ...table, jobs: [...table.jobs.filter((each) => each !== old), job] };
}

export function withoutJob(table: Crontab, cmd: string, identifier: string | undefined): Crontab | undefined {
  const old = findJob(table, cmd, identifier);
  return old && { ...table, jobs: table.jobs.filter((job) => job !== old) };
}

/** A value of `undefined` removes the variable. Gives nothing if there is nothing to change. */
export function withVariable(table: Crontab, name: string, value: string | undefined): Crontab | undefined {
  const written = value === '' ? '""' : value;
  if (table.env.get(name) === written) return undefined;
  const others = [...table.env].filter(([each]) => each !== name);
  return { ...table, env: new Map(written === undefined ? others : [...others, [name, written]]) };
}

async function crontabCommand(user: string): Promise<string[]> {
  // Only root may name a user, even itself.
  return (await findUser(user))?.uid === process.geteuid?.() ? ['crontab'] : ['crontab', '-u', operand(user, 'user')];
}

export function rawCrontab(runtime: MinionRuntime, user: string): Promise<string> {
  return observed(runtime, `crontab ${user}`, async () => {
    const result = await tryTool(runtime, [...(await crontabCommand(user)), '-l'], { user: '' });
    // Any other failure must not pass for an empty table, which the next write would then store.
    if (result.retcode !== 0 && !/no crontab|No such file/i.test(result.stderr))
      throw new ExecutionError(`crontab failed: ${complaintOf(result)}`);
    return result.stdout;
  });
}

export async function readCrontab(runtime: MinionRuntime, user: string): Promise<Crontab> {
  return parseCrontab(await rawCrontab(runtime, user));
}

export async function writeCrontab(runtime: MinionRuntime, user: string, text: string): Promise<void> {
  await runTool(runtime, [...(await crontabCommand(user)), '-'], { stdin: text, user: '' });
  runtime.observations?.delete(`crontab ${user}`);
}
