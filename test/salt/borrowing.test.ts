// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Mako writes its expressions so.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { lend, writeProgram } from './lending.ts';
import { RELEASES } from './support.ts';

function masterless(release, files, onFinished, settings = {}) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  const { python, starts } = lend(fleet, release);
  const trees = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
  const own = { id: 'solo', root_dir: fleet.root, file_client: 'local', enable_fqdns_grains: false };
  fleet.write('etc/minion', JSON.stringify({ ...own, ...trees, salt_python: python, ...settings }));
  for (const [name, text] of Object.entries(files)) fleet.write(name, text.replaceAll('@T@', fleet.root));
  const env = { PATH: `${fleet.path('bin')}:${process.env.PATH}` };
  const call = async (...args) => {
    const { stdout, stderr } = await fleet.launch('salt-call', ['--out=json', ...args], { env }).done;
    return stdout.startsWith('{') ? JSON.parse(stdout).local : stdout + stderr;
  };
  const apply = async (...args) =>
    Object.fromEntries(Object.values(await call('state.apply', ...args)).map((state) => [state.__id__, state]));
  return { fleet, call, apply, starts, read: (name) => readFileSync(fleet.path(name), 'utf8') };
}

const verdicts = (states) =>
  Object.fromEntries(
    Object.entries(states).map(([id, { result, changes }]) => [id, [result, Object.keys(changes).length > 0]]),
  );

/** No kernel here has ZFS, so a script keeps the datasets as folders. */
const ZFS = `eval name=\\$$#
case $1 in
list) test -d "@T@/pool/$name" || { echo "cannot open '$name': dataset does not exist" >&2; exit 1; } ;;
create) mkdir -p "@T@/pool/$name" ;;
esac`;

const SITE = `
include: [counted, objects]
dataset:
  zfs.filesystem_present:
    - name: tank/web
vhost:
  apache.configfile:
    - name: @T@/site.conf
    - config: [{VirtualHost: {this: '*:80', ServerName: [example.test]}}]
    - require: [{zfs: dataset}]
wrapped:
  probe.wrapped:
    - name: @T@/wrapped
reacting:
  probe.wrapped:
    - name: @T@/kept
    - watch: [{apache: vhost}]
page:
  file.managed:
    - name: @T@/page
    - source: salt://page.mako
    - template: mako
    - context: {who: {{ ['disk.percent' in salt, 'lvm.no_such' in salt, salt.file.sed_contains('/etc/passwd', 'root')] | string | json }}}
`;

describe.each(RELEASES)('borrowing from Salt %s', (release) => {
  test('states and renderers of Salt and its extensions preview, apply and then change nothing', async ({
    onTestFinished,
  }) => {
    const { fleet, apply, read } = masterless(
      release,
      {
        kept: 'reacting in base\n',
        'salt/site.sls': SITE,
        'salt/counted.sls': '#!mako|yaml\n% for n in range(2):\n${sls}${n}: test.nop\n% endfor\n',
        'salt/objects.sls': '#!pyobjects\nFile.directory("folder", name="@T@/" + grains("id"))\n',
        'salt/page.mako': '<%include file="head.mako"/>${who}\n',
        'salt/head.mako': '${salt["test.echo"]("head")}\n',
      },
      onTestFinished,
    );
    writeProgram(fleet, 'bin/zfs', ZFS.replaceAll('@T@', fleet.root));
    for (const name of ['zpool', 'zfs-fuse']) writeProgram(fleet, `bin/${name}`, '');
    const changing = ['dataset', 'vhost', 'wrapped', 'page', 'folder'];
    const made = () => ['pool', 'site.conf', 'wrapped', 'page', 'solo'].filter((name) => existsSync(fleet.path(name)));

    const preview = await apply('site', 'test=True');
    // As under Salt, its ZFS states preview a change with the result True.
    expect(changing.map((id) => preview[id].result)).toEqual([true, null, null, null, null]);
    expect(preview.dataset.changes).toEqual({ 'tank/web': 'created' });
    expect(preview.wrapped.comment).toBe('dry');
    expect(made()).toEqual([]);

    const same = { counted0: [true, false], counted1: [true, false] };
    const all = (isChanged) => Object.fromEntries([...changing, 'reacting'].map((id) => [id, [true, isChanged]]));
    const first = await apply('site');
    expect(verdicts(first)).toEqual({ ...same, ...all(true) });
    expect(first.reacting.changes).toEqual({ reacted: true });
    expect(read('site.conf')).toContain('ServerName example.test');
    expect(read('wrapped')).toBe('wrapped in base\n');
    expect(read('page')).toBe('head\n[True, False, True]\n');
    expect(verdicts(await apply('site'))).toEqual({ ...same, ...all(false) });
  });

  test('borrowed code calls back into Muster, under its policies, and reaches no master', async ({
    onTestFinished,
  }) => {
    const calls = ['surroundings', 'dial', 'sign_in'].map((name) => `${name}: {module.run: [{probe.${name}: []}]}`);
    const { fleet, apply } = masterless(
      release,
      {
        'salt/note.txt': 'noted',
        'salt/_modules/shop.py': 'import salt.serializers.json\n\ndef price():\n    return "custom"\n',
        'salt/calls.sls': `${calls.join('\n')}
barred: {module.run: [{probe.shell: [rm nothing]}]}
disabled: {module.run: [{xml.get_value: [a, b]}]}
early: {module.run: [{needy.answer: []}]}
@T@/site/fancylib.py: {file.managed: [{contents: ANSWER = 42}]}
late: {module.run: [{needy.answer: []}]}
named: {module.run: [{name: probe.login}, {user: ann}, {password: secret}]}`,
        'salt/top.sls': "base: {'*': [calls]}",
      },
      onTestFinished,
      { proxy_host: '127.0.0.1', proxy_port: 9, cmd_blacklist_glob: ['rm *'], disable_modules: ['xml'] },
    );
    const states = await apply();
    expect(states.surroundings.changes['probe.surroundings']).toEqual({
      thread: 'from a thread',
      note: 'noted',
      custom: 'custom',
      builtin: true,
      proxies: ['http://127.0.0.1:9', 'http://127.0.0.1:9'],
      python: 3,
    });
    expect(states).toMatchObject({
      dial: { result: false, comment: expect.stringContaining('may not connect to a master') },
      sign_in: { result: false, comment: expect.stringContaining("may not make or use Salt's keys") },
      barred: { result: false, comment: expect.stringContaining('not permitted by cmd_blacklist_glob') },
      disabled: { result: false, comment: expect.stringContaining('barred by disable_modules') },
      early: { result: false, comment: expect.stringContaining('Its Python cannot import fancylib') },
      late: { changes: { 'needy.answer': 42 } },
      named: { changes: { ret: 'ann' } },
    });
    expect(readdirSync(fleet.path('etc'), { recursive: true }).filter((name) => name.endsWith('.pem'))).toEqual([]);
  });

  test('Python starts only to borrow, and what is borrowed is named', async ({ onTestFinished }) => {
    const { fleet, call, apply, starts, read } = masterless(
      release,
      {
        'salt/plain.sls': "{{ salt.grains.get('id') }}{{ 'cmd.run' in salt }}: {test.nop: [{onlyif: 'true'}]}",
        'salt/reckless.sls': '@T@/touched: reckless.touched\n@T@/kept: probe.lined',
        kept: 'kept\n',
        'salt/more.sls': "a: zfs.filesystem_present\nb: zfs.no_such\n# {{ salt['needy.answer']() }}",
      },
      onTestFinished,
    );
    expect(verdicts(await apply('plain'))).toEqual({ soloTrue: [true, false] });
    expect(await call('sys.doc', 'test.ping')).toHaveProperty(['test.ping']);
    expect(await call('saltutil.regen_keys_now')).toContain('is not available');
    expect(starts()).toBe(0);

    expect((await call('sys.doc', 'probe.login'))['probe.login']).toBe(
      `Borrowed from saltext-probe: ${fleet.path('site/saltext/probe/modules/probe.py')}\n\nprobe.login(user, password)`,
    );
    expect(Object.values(await apply('reckless', 'test=True'))).toMatchObject([
      { result: null },
      { result: false, comment: expect.stringContaining('file.line has no dry run') },
    ]);
    expect(read('kept')).toBe('kept\n');
    expect(existsSync(fleet.path('touched'))).toBe(false);

    const { errors, borrowed } = JSON.parse((await fleet.run('muster', 'check', '--out=json')).stdout);
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^the state function zfs.no_such is not available/),
      'the execution function needy.answer is in saltext-probe, whose Python cannot import fancylib',
    ]);
    expect(borrowed.map(({ message }) => message)).toEqual([
      expect.stringMatching(release === '3006' ? /filesystem_present comes from Salt 3006/ : /comes from saltext-zfs/),
      'the state function reckless.touched comes from saltext-probe',
      'the state function probe.lined comes from saltext-probe',
    ]);
  });

  test('a master borrows pillar sources, sdb drivers, returners and runners', async ({ onTestFinished }) => {
    const fleet = new Fleet();
    onTestFinished(() => fleet.close());
    const { python } = lend(fleet, release);
    await fleet.configure({
      salt_python: python,
      ext_pillar: [{ probe: 'word' }],
      kept: { driver: 'probe', prefix: 'the ' },
      event_return: 'probe',
      event_return_whitelist: ['test/*'],
      'probe.file': fleet.path('events'),
    });
    fleet.write('events', '');
    await fleet.startMaster();
    await fleet.startMinion('web');
    expect((await fleet.job('web', 'pillar.get', 'lent')).web.return).toEqual(['web', 'word', 'the key']);
    expect(await fleet.runner('probe.ping', 'web')).toEqual([{ web: true }, ['web']]);
    expect(await fleet.runner('probe.no_such')).toContain('lacks it too');
    await fleet.client.fireEvent('test/sent', {});
    await expect.poll(() => readFileSync(fleet.path('events'), 'utf8')).toBe('test/sent\n');
    // The setting is the master's own.
    expect((await fleet.job('web', 'zfs.list')).web.return).toBe(
      "'zfs.list' is not available. To borrow what Salt has of zfs, set salt_python to a Python that has Salt 3006, or Salt with the extension saltext-zfs.",
    );
  });
});
