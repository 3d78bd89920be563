// Follows the tutorial as a reader would, taking every step from the page's code blocks:
//
// - a `sh` block is `npm start` in the first terminal, after Ctrl-C if the fleet is up;
// - a `console` block has commands for the second terminal, each followed by its output;
// - any other block is a file, whose first line is a comment with its path.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { launch, waitFor } from './support/fleet.ts';
import { signalCommand, signalGroup } from './support/signals.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const PAGE = readFileSync(join(ROOT, 'docs/getting-started/tutorial.md'), 'utf8');
const CHECKOUT_ON_PAGE = '/home/you/muster';
const CTRL_C = '^C\n';

/** Takes out what differs between runs. The formatter strips the page of spaces at the ends of lines. */
function comparable(output: string): string {
  return output
    .replace(/(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d(\.\d+)?/g, 'TIME')
    .replace(/ +[\d.]+ m?s$/gm, ' DURATION')
    .replace(/ +$/gm, '');
}

/** A stand-in for the checkout, which borrows the build and so can have a `.muster` of its own. */
function makeCheckout(): string {
  const checkout = realpathSync(mkdtempSync(join(tmpdir(), 'muster-tutorial-')));
  onTestFinished(() => rmSync(checkout, { recursive: true, force: true, maxRetries: 5 }));
  mkdirSync(join(checkout, '.muster'));
  for (const name of ['dist', 'package.json']) symlinkSync(join(ROOT, name), join(checkout, name));
  return checkout;
}

/** `npm start` without its build. Resolves with a function that presses Ctrl-C. */
async function npmStart(checkout: string): Promise<() => Promise<unknown>> {
  const up = launch('muster', ['up', '--dir', join(checkout, '.muster')]);
  const interrupt = () => up.stop('SIGINT');
  onTestFinished(async () => void (await interrupt()));
  await waitFor(
    () => up.stdout.includes('password: '),
    () => `the fleet did not start: ${up.stderr}`,
  );
  return interrupt;
}

/** Sends the page's signal through the tests' helper, so that a wrong process id cannot reach a stranger. */
function guarded(command: string): string {
  const [program, option = '', ...pid] = command.split(' ');
  return program === 'kill' ? signalCommand(pid.join(' '), option.replace('-', 'SIG') as NodeJS.Signals) : command;
}

class Terminal {
  /** Each command gets a new shell, which runs these first. */
  readonly #prelude = ['exec 2>&1'];

  constructor(private readonly checkout: string) {}

  async expectOutput(command: string, shown: string): Promise<void> {
    const script = [...this.#prelude, guarded(command)].join('\n');
    if (command.startsWith('export ')) this.#prelude.push(command);
    const env = { ...process.env, NO_COLOR: '1', FORCE_COLOR: undefined };
    const shell = spawn('bash', ['-c', script], { cwd: this.checkout, env, detached: true });
    let isRunning = true;
    const closed = once(shell, 'close').finally(() => {
      isRunning = false;
    });
    onTestFinished(() => void (isRunning && signalGroup(shell.pid, 'SIGKILL')));
    let output = '';
    shell.stdout.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
    const printed = () => comparable(output.replaceAll(this.checkout, CHECKOUT_ON_PAGE));

    if (shown.endsWith(CTRL_C)) {
      await expect.poll(printed, { message: command }).toBe(comparable(shown.slice(0, -CTRL_C.length)));
      expect(signalGroup(shell.pid, 'SIGINT'), `${command} still runs`).toBe(true);
      await closed;
      return;
    }
    const [code] = await closed;
    expect({ command, output: printed(), code }).toEqual({
      command,
      output: comparable(shown),
      code: shown.includes('ERROR: ') ? 1 : 0,
    });
  }
}

test('npm start only builds and runs muster up', () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(scripts.start).toBe('npm run --silent bundle && dist/bin/muster up');
});

test('every command of the tutorial prints what the page shows', async () => {
  const checkout = makeCheckout();
  const terminal = new Terminal(checkout);
  let stopFleet: (() => Promise<unknown>) | undefined;
  let commandsRun = 0;

  for (const [, language, text = ''] of PAGE.matchAll(/^```(\w*)\n(.*?)^```$/gms)) {
    if (language === 'sh') {
      expect(text).toBe('npm start\n');
      await stopFleet?.();
      stopFleet = await npmStart(checkout);
    } else if (language === 'console') {
      for (const [, command = '', shown = ''] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        await terminal.expectOutput(command, shown);
        commandsRun += 1;
      }
    } else {
      const path = /^(?:#|\/\/) (\.muster\/\S+)\n/.exec(text)?.[1];
      if (!path) throw new Error(`This block does not begin with its file's path:\n${text}`);
      writeFileSync(join(checkout, path), text);
    }
  }

  expect(commandsRun).toBe(PAGE.match(/^\$ /gm)?.length);
});
