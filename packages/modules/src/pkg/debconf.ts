import { complaintOf, ExecutionError, tryQuery, tryTool } from '@muster/host';
import { type MinionRuntime, type Observer, readSource, renderText } from '@muster/runtime';
import { type Dict, str, type Value } from '@muster/values';
import { whenUnlocked } from './locks.ts';

export interface Selection {
  /** The package that asks. */
  readonly owner: string;
  readonly question: string;
  readonly type: string;
  readonly value: string;
}

/** Checks that the parts make one line of a selections file. */
export function selectionOf(owner: string, question: string, type: string, answer: Value): Selection {
  const text = Array.isArray(answer) ? answer.map((item) => str(item)).join(', ') : str(answer ?? '');
  if (![owner, question, type].every((word) => /^[^\s#]\S*$/.test(word)) || /[\n\r]|\\$/.test(text)) {
    throw new ExecutionError(`the answer to ${JSON.stringify(question)} does not fit on one line of debconf's`);
  }
  if (type !== 'boolean') return { owner, question, type, value: text };
  return { owner, question, type, value: String(/^(true|yes|on|1)$/i.test(text)) };
}

export function parseSelections(text: string): Selection[] {
  const lines = text.replace(/\\\r?\n\s*/g, ' ').match(/^[ \t]*[^#\s].*/gm) ?? [];
  return lines.map((line, index) => {
    const [, owner, question = '', type = '', value = ''] = /^\s*(\S+)\s+(\S+)\s+(\S+)(?:\s(.*))?$/.exec(line) ?? [];
    // The line itself may hold a password.
    if (!owner) throw new ExecutionError(`selection ${index + 1} lacks a package, a question or a type`);
    return { owner, question, type, value };
  });
}

export interface SelectionsFile {
  readonly source: string;
  readonly saltenv: string | undefined;
  readonly template?: string | undefined;
  readonly defaults?: Dict | undefined;
  readonly context?: Dict | undefined;
}

export async function readSelections(runtime: Observer, file: SelectionsFile): Promise<Selection[]> {
  const { source, saltenv, template: engine } = file;
  const text = (await readSource(runtime, source, saltenv))?.toString();
  if (text === undefined) throw new ExecutionError(`${source} does not exist`);
  const variables = new Map([...(file.defaults ?? []), ...(file.context ?? [])]);
  return parseSelections(engine ? await renderText(runtime, { text, engine, saltenv, variables }) : text);
}

/** The selections whose answers debconf does not have yet. */
export async function unanswered(runtime: Observer, selections: readonly Selection[]): Promise<Selection[]> {
  if (selections.length === 0) return [];
  const stdin = selections
    .map(({ question, type }) => (type === 'seen' ? `FGET ${question} seen\n` : `GET ${question}\n`))
    .join('');
  // Its exit status is that of the last answer, where 10 only means an unknown question.
  const result = await whenUnlocked(() => tryQuery(runtime, ['debconf-communicate'], { stdin }));
  const answers = result.stdout.match(/^\d+.*/gm) ?? [];
  if (answers.length !== selections.length) {
    throw new ExecutionError(`debconf cannot be read: ${complaintOf({ ...result, stdout: '' })}`);
  }
  return selections.filter(({ value }, index) => answers[index]?.trim() !== `0 ${value}`.trim());
}

export async function setSelections(runtime: MinionRuntime, selections: readonly Selection[]): Promise<void> {
  const stdin = selections
    .map(({ owner, question, type, value }) => `${owner} ${question} ${type} ${value}\n`)
    .join('');
  const result = await whenUnlocked(() => tryTool(runtime, ['debconf-set-selections'], { stdin }));
  // It skips a line that it cannot use, and says so only in a warning.
  if (result.retcode !== 0 || /skipping line/.test(result.stderr))
    throw new ExecutionError(`debconf-set-selections failed: ${complaintOf(result)}`);
}

/** Sets the selections of a file, if one is named. */
export async function preseed(
  runtime: MinionRuntime,
  source: string | undefined,
  saltenv: string | undefined,
): Promise<void> {
  if (source) await setSelections(runtime, await readSelections(runtime, { source, saltenv }));
}
