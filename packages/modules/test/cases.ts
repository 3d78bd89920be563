// Tables of cases for states that need root or a server: facts go in, and commands come out. The machine is a
// stand-in that starts nothing, so the system tests remain the proof that the real tools agree.
import { type CommandOptions, type Host, systemHost } from '@muster/host';
import { runJobCall } from '@muster/runtime';
import { dict, type Plain } from '@muster/values';
import { expect, test } from 'vitest';
import { JOB, plain, TestMinion } from './support.ts';

/** A text is the output of a command that succeeds. */
type Answer = string | { retcode?: number; stdout?: string; stderr?: string };

export interface Facts {
  /** System files by path. Any other is missing, and reads as empty. */
  readonly files?: Record<string, string>;
  /** By a part of the command line or of its input; the first that fits is taken. A query must have an answer. */
  readonly answers?: Record<string, Answer>;
}

export interface Case extends Facts {
  readonly title: string;
  readonly state: string;
  readonly args: Record<string, Plain>;
  /** The minion's configuration. */
  readonly options?: string;
  /** Programs that are not installed. */
  readonly missing?: readonly string[];
  /** What holds once a command has run, by a part of it. */
  readonly after?: Record<string, Facts>;
  /** The commands that may change something, in order. Their input follows ` < `. */
  readonly commands: readonly string[];
  /** The commands of a dry run, which only a plan's `rehearse` can start. */
  readonly rehearsed?: readonly string[];
  /** The system files that are written. */
  readonly written?: Record<string, string>;
  readonly changes: Record<string, unknown>;
  /** Only where a dry run cannot show the same as `changes`. */
  readonly preview?: Record<string, unknown>;
  /** For a state that fails: a part of its comment. */
  readonly fails?: string;
}

function standIn({ files, answers, missing = [], after = {} }: Facts & Pick<Case, 'missing' | 'after'>) {
  let facts = { files: { ...files }, answers: Object.entries(answers ?? {}) };
  const commands: string[] = [];
  const written: Record<string, string> = {};
  const lineOf = (argv: readonly string[], { stdin }: CommandOptions) =>
    argv.join(' ') + (stdin ? ` < ${Buffer.from(stdin).toString().trim()}` : '');
  const answerTo = (line: string) => facts.answers.find(([part]) => line.includes(part))?.[1];
  const resultOf = (answer: Answer) => ({
    ...{ pid: 0, retcode: 0, stdout: '', stderr: '' },
    ...(typeof answer === 'string' ? { stdout: answer } : answer),
  });
  const readSystemFile = (path: string) => written[path] ?? facts.files[path] ?? '';
  const writeSystemFile = async (path: string, text: string) => {
    written[path] = text;
  };
  const refusals = Object.keys(systemHost).map((name) => [name, () => expect.unreachable(`a case used host.${name}`)]);
  const host: Host = {
    ...Object.fromEntries(refusals),
    hasTool: (program) => !missing.includes(program),
    exists: (path) => path in written || path in facts.files,
    readSystemFile,
    readLines: (path) =>
      readSystemFile(path)
        .match(/.*\n|.+/g)
        ?.map((line) => line.replace('\n', '')) ?? [],
    writeSystemFile,
    fs: { writeFileSync: writeSystemFile } as never,
    writeLines: (path, lines) => writeSystemFile(path, lines.map((line) => `${line}\n`).join('')),
    async query(argv, options) {
      const line = lineOf(argv, options);
      return resultOf(answerTo(line) ?? expect.unreachable(`no answer to ${line}`));
    },
    async run(argv, options) {
      const line = lineOf(argv, options);
      commands.push(line);
      const result = resultOf(answerTo(line) ?? '');
      for (const [, next] of Object.entries(after).filter(([part]) => line.includes(part))) {
        facts = {
          files: { ...facts.files, ...next.files },
          answers: [...Object.entries(next.answers ?? {}), ...facts.answers],
        };
      }
      return result;
    },
  };
  return { host, commands, written };
}

/** For functions that only read the machine. */
export function minionWith(facts: Facts & Pick<Case, 'missing' | 'options' | 'after'>): TestMinion {
  return Object.assign(new TestMinion({ options: facts.options }), { host: standIn(facts).host });
}

async function runCase(given: Case, isDryRun: boolean) {
  const { host, commands, written } = standIn(given);
  const minion = Object.assign(new TestMinion({ options: given.options }), { host });
  const kwargs = dict({ ...given.args, test: isDryRun || undefined }) as Map<string, never>;
  const { return: returned } = await runJobCall(minion, JOB, 'state.single', { args: [given.state], kwargs });
  const [{ result, comment, changes, pchanges }] = Object.values(plain(returned));
  return { result, comment, changes: pchanges ?? changes, commands, written };
}

/** Makes a test of each case, with a dry run and a real one. */
export function testCases(cases: readonly Case[]): void {
  test.each(cases.map((each) => [`${each.state} ${each.title}`, each] as const))('%s', async (_, given) => {
    const { commands, written = {}, changes, preview = changes, fails } = given;
    const { comment, ...real } = await runCase(given, false);
    expect(real, comment).toEqual({ result: fails === undefined, commands, written, changes });
    if (fails !== undefined) expect(comment).toContain(fails);

    const { comment: forecast, result, ...dry } = await runCase(given, true);
    expect(dry, forecast).toEqual({ commands: given.rehearsed ?? [], written: {}, changes: preview });
    if (fails === undefined) expect(result, forecast).toBe(Object.keys(changes).length > 0 ? null : true);
    else expect(result, forecast).not.toBe(true);
  });
}
