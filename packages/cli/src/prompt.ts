import { UsageError } from './exit.ts';
import { readLine, STDERR, STDIN, write } from './terminal.ts';

async function askUnseen(question: string): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  // Without an output, nothing is echoed.
  const lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  write(STDERR, question);
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  write(STDERR, '\n');
  return value;
}

/** Reads one line of standard input. On a terminal it asks first, on standard error. */
export async function ask(what: string, { isSecret = false } = {}): Promise<string> {
  const isTerminal = (await import('node:tty')).isatty(STDIN);
  if (isTerminal && !isSecret) write(STDERR, `${what}: `);
  const answer = isTerminal && isSecret ? await askUnseen(`${what}: `) : readLine();
  if (answer === undefined) throw new UsageError(`no ${what} was given`);
  return answer.replace(/\r$/, '');
}
