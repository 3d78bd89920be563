import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { generateIdentity } from '@muster/protocol';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BIN, Fleet, launch, waitFor } from '../support/fleet.ts';
import { RUN_MARK, signalChild } from '../support/signals.ts';

const ODD_IDS = ['a $(touch ran)', 'b`touch ran`;touch ran', 'c\'"!x ~{1..2}&', 'd:é=1@x'];
const fleet = new Fleet();
afterAll(() => fleet.close());
beforeAll(async () => {
  await fleet.configure({ auto_accept: false, nodegroups: { frontends: 'web*' } });
  for (const id of ['web1', 'web2', '*', '--async', ...ODD_IDS])
    fleet.write(`master/etc/salt/pki/master/minions/${id}`, generateIdentity().publicPem);
  fleet.write('some folder/a file', '');
  await fleet.startMaster();
  fleet.launchMinion('newcomer');
  await waitFor(
    async () => (await fleet.client.listKeys()).some(({ id }) => id === 'newcomer'),
    () => 'no key waits',
  );
});

const SETUP = {
  bash: 'source <(muster completion bash)',
  zsh: 'autoload -U compinit; compinit -u -D; source <(muster completion zsh)',
  'zsh from fpath':
    'mkdir fn; muster completion zsh >fn/_muster; fpath=($PWD/fn $fpath); autoload -U compinit; compinit -u -D',
};

/** An interactive shell on a terminal. Gives a function that types a line, and gives the arguments that it ran with. */
async function openShell(kind) {
  const env = {
    PATH: `${BIN}:${process.env.PATH}`,
    HOME: fleet.root,
    SALT_CONFIG_DIR: fleet.configDir,
    [RUN_MARK]: '1',
    TERM: 'xterm',
    LC_ALL: 'C.UTF-8',
  };
  const shell = spawn('script', ['-qec', kind === 'bash' ? 'bash --norc -i' : 'zsh -f -i', '/dev/null'], {
    cwd: fleet.root,
    env,
  });
  onTestFinished(() => void signalChild(shell, 'SIGKILL'));
  let screen = '';
  shell.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  const enter = async (keys) => {
    screen = '';
    shell.stdin.write(`${keys}\n`);
    // Line editing has begun again once the terminal is asked to mark pasted text.
    await waitFor(
      () => screen.split('<done>')[1]?.includes('[?2004h'),
      () => screen,
    );
  };
  // Ctrl-A then puts `show` in front of each completed line.
  await enter(`${SETUP[kind]}; set -o emacs; show() { printf '%s\\n' "$@" >shown; printf '<%s>' done; }; show`);
  return async (keys) => {
    await enter(`${keys}\x01show `);
    return readFileSync(fleet.path('shown'), 'utf8').split('\n').slice(0, -1);
  };
}

const has = (program) => spawnSync(program, ['--version']).status === 0;

describe.each(['bash', 'zsh'])('%s', (kind) => {
  test.skipIf(!has(kind) || !has('script'))(
    'Tab completes, and an id arrives as one word that has not been run',
    async () => {
      const type = await openShell(kind);
      for (const [keys, last] of [
        ['muster doc\t', 'doctor'],
        ["salt -t 5 '*' test.pi\t", 'test.ping'],
        ['salt-call --out=js\t', '--out=json'],
        ['salt -L web1,d:\t', `web1,${ODD_IDS[3]}`],
        ['salt-run --config-dir=som\t', expect.stringMatching(/^--config-dir=some folder\/?$/)],
        ['salt-cp web1 some\\ folder/a\t', 'some folder/a file'],
        ["salt 'a \t", ODD_IDS[0]],
        ...ODD_IDS.map((id) => [`salt ${id[0]}\t`, id]),
      ]) {
        expect((await type(keys)).at(-1), keys).toEqual(last);
      }
      // Ctrl-U empties the line, since only one of the shells is sure to close the quote.
      await type('salt "a\t\x15');
      await type('salt a\\ \\$\\(touch\\ ran\\) test.pi\t');
      expect(existsSync(fleet.path('ran'))).toBe(false);
    },
  );
});

test.skipIf(!has('zsh') || !has('script'))("zsh's script also works as a file in fpath", async () => {
  const type = await openShell('zsh from fpath');
  expect(await type('salt-run manage.pres\t')).toEqual(['salt-run', 'manage.present']);
});

test.concurrent.each([
  ['salt ', [...ODD_IDS, 'web1', 'web2']],
  ['salt -N ', ['frontends']],
  ['salt -vG ', []],
  ['salt -c /nowhere --state-out=terse_', ['--state-out=terse_id']],
  ['salt-key -ya ', ['newcomer']],
  ['salt-key -d web1,w', ['web1,web1', 'web1,web2']],
  ['salt-key --gen-', ['--gen-keys', '--gen-keys-dir']],
  ['/usr/bin/salt-minion -l de', ['debug']],
  ['muster doctor ', ['master', 'minion']],
  ['muster swarm --master-f', ['--master-finger']],
])('after "%s" come %j', async (line, words) => {
  const { stdout } = await fleet.run('muster', 'completion', 'zsh', `--line=${line}`);
  expect(stdout.split('\n')).toEqual(['words', ...words, '']);
});

test('every command and subcommand has examples in its help, and completes its options', async () => {
  const { stdout: overview } = await launch('muster', ['--help']).done;
  const subcommands = [
    ...overview
      .split('Commands:')[1]
      .split('Options:')[0]
      .matchAll(/^ {2}(\S+)/gm),
  ].map(([, name]) => `muster ${name}`);
  expect(subcommands).toEqual(expect.arrayContaining(['muster up', 'muster completion']));
  const check = async (name) => {
    const [command, ...words] = name.split(' ');
    const { code, stdout } = await launch(command, [...words, '--help']).done;
    const [options, examples] = stdout.split('\nExamples:\n');
    expect([code, examples], name).toEqual([0, expect.stringContaining(name)]);
    const offered = await launch('muster', ['completion', 'zsh', `--line=${name} --`]).done;
    const documented = [...options.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, option]) => option);
    expect(offered.stdout.trim().split('\n'), name).toEqual(['words', ...documented.sort()]);
  };
  await Promise.all([...readdirSync(BIN), ...subcommands].map(check));
});
