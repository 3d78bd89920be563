import { randomInt } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import {
  complaintOf,
  decodeText,
  ExecutionError,
  encodeText,
  findUser,
  linesOf,
  observed,
  operand,
  runTool,
  tryQuery,
  withoutEnding,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';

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
  const lines = linesOf(text).map(withoutEnding);
  const start = lines.includes(MARKER) ? lines.indexOf(MARKER) : lines.length;
  // To cron a carriage return is part of the command, so people's lines keep theirs.
  const pre = linesOf(text)
    .slice(0, start)
    .map((line) => line.replace(/\n$/, ''));
  const [env, jobs, strays] = [new Map<string, string>(), [] as CronJob[], [] as string[]];
  let comments: string[] = [];
  for (const line of lines.slice(start + 1)) {
    const commented = line.startsWith(DISABLED);
    const [, when, cmd] =
      /^\s*(@\S+|[\d*]\S*(?:\s+\S+){4})\s+(.+)$/s.exec(commented ? line.slice(DISABLED.length) : line) ?? [];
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
  return { pre, env, jobs, strays: [...strays, ...comments] };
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
function isJob(job: CronJob, cmd: string, identifier: string | undefined): boolean {
  return job.identifier === undefined ? job.cmd === cmd : job.identifier === identifier;
}

/** The jobs that `wanted` replaces. One that had only its command for an identifier may be given a real one. */
export function predecessorsOf({ jobs }: Crontab, { cmd, identifier }: CronJob, mayAdopt = true): CronJob[] {
  const own = jobs.filter((job) => job.identifier === identifier && isJob(job, cmd, identifier));
  if (own.length > 0) return own;
  const unnamed = jobs.find(
    (job) => job.cmd === cmd && (job.identifier === undefined || (mayAdopt && job.identifier === cmd)),
  );
  return unnamed ? [unnamed] : [];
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
export function withJob(table: Crontab, wanted: CronJob, mayAdopt = true): Crontab | undefined {
  const replaced = predecessorsOf(table, wanted, mayAdopt);
  const [old] = replaced;
  const when = wanted.when.map((field, position) =>
    drawn(field.toLowerCase(), position, old?.when.length === wanted.when.length ? old.when[position] : undefined),
  );
  const job = { ...wanted, when, comment: wanted.comment?.trimEnd() ?? old?.comment };
  if (old && replaced.length === 1 && linesOfJob(old).join('\n') === linesOfJob(job).join('\n')) return undefined;
  return { ...table, jobs: [...table.jobs.filter((each) => !replaced.includes(each)), job] };
}

/** Only a job that has the given fields of `times` goes. */
export function withoutJob(
  table: Crontab,
  cmd: string,
  identifier: string | undefined,
  times: readonly (string | undefined)[] = [],
): Crontab | undefined {
  const isAtTime = ({ when }: CronJob): boolean =>
    times.every((field, position) => field === undefined || when[position] === field.toLowerCase());
  const jobs = table.jobs.filter((job) => !(isJob(job, cmd, identifier) && isAtTime(job)));
  return jobs.length < table.jobs.length ? { ...table, jobs } : undefined;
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

/** Debian's crontab lists a carriage return as a backslash and an r, which only the stored file can tell from text. */
async function withCarriageReturns(listing: string, user: string): Promise<string> {
  const bytes = await readFile(`/var/spool/cron/crontabs/${user}`).catch(() => Buffer.of());
  // The listing leaves out the file's header.
  const stored = linesOf(decodeText(bytes)).slice(-linesOf(listing).length).join('');
  return stored.replaceAll('\r', '\\r') === listing ? stored : listing;
}

export function rawCrontab(runtime: Observer, user: string): Promise<string> {
  return observed(runtime, `crontab ${user}`, async () => {
    const result = await tryQuery(runtime, [...(await crontabCommand(user)), '-l'], { user: '', decode: decodeText });
    // Any other failure must not pass for an empty table, which the next write would then store.
    if (result.retcode !== 0 && !/no crontab|No such file/i.test(result.stderr))
      throw new ExecutionError(`crontab failed: ${complaintOf(result)}`);
    return result.stdout.includes('\\r') ? withCarriageReturns(result.stdout, user) : result.stdout;
  });
}

export async function readCrontab(runtime: Observer, user: string): Promise<Crontab> {
  return parseCrontab(await rawCrontab(runtime, user));
}

export async function writeCrontab(runtime: MinionRuntime, user: string, text: string): Promise<void> {
  await runTool(runtime, [...(await crontabCommand(user)), '-'], { stdin: encodeText(text), user: '' });
  runtime.observations?.delete(`crontab ${user}`);
}
