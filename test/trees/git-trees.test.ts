import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { describe, type TestContext, test } from 'vitest';
import { Fleet, freePort, waitFor } from '../support/fleet.ts';
import { Repository, serveRepository } from '../support/repository.ts';
import { signalChild } from '../support/signals.ts';

const PASSWORD = "s3cret 'horse";

function newFleet({ onTestFinished }: TestContext): Fleet {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  return fleet;
}

async function start(fleet: Fleet, master: object, minion?: string): Promise<void> {
  await fleet.configure({ fileserver_backend: ['gitfs'], no_proxy: ['127.0.0.1'], ...master });
  await fleet.startMaster();
  if (minion) await fleet.startMinion(minion);
}

async function masterless(fleet: Fleet, settings: object, ...args: string[]) {
  await fleet.configure();
  const roots = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
  const folder = fleet.configureMinion('solo', {
    file_client: 'local',
    no_proxy: ['127.0.0.1'],
    ...roots,
    ...settings,
  });
  const { stdout, stderr } = await fleet.run('salt-call', '-c', folder, '--out=json', ...args);
  return { value: JSON.parse(stdout).local, stderr };
}

async function served(fleet: Fleet, path: string): Promise<unknown> {
  return (await fleet.job('a', 'cp.get_file_str', `salt://${path}`)).a.return;
}

function until(what: string, condition: () => unknown): Promise<unknown> {
  return waitFor(condition, () => `it never happened that ${what}`);
}

describe('gitfs', () => {
  test('branches and tags are environments, and backends are searched in order', async (context) => {
    const { expect } = context;
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { 'srv/which': 'git', 'other/x': 'x', README: '' });
    states.git(['tag', '-a', '-m', 'one', 'v1']);
    for (const branch of ['dev', 'feature/x', 'wip-1', 'next']) states.commit({ 'srv/which': branch }, branch);
    const formula = new Repository(fleet.path('formula'), { 'init.sls': 'formula' });
    fleet.write('salt/which', 'roots');
    fleet.write('salt/local', 'local');
    const gitfs_remotes = [
      { [states.url]: [{ saltenv: [{ qa: [{ ref: 'next' }, { root: 'other' }] }] }] },
      {
        [formula.url]: [
          { name: 'formula' },
          { root: '' },
          { mountpoint: 'salt://lib/web' },
          { all_saltenvs: 'master' },
        ],
      },
    ];
    const options = {
      gitfs_root: 'srv',
      gitfs_saltenv: [{ qa: [{ mountpoint: 'q' }] }],
      gitfs_saltenv_blacklist: ['wip-.*'],
    };
    await start(fleet, { fileserver_backend: ['git', 'roots'], gitfs_remotes, ...options }, 'a');

    expect(await fleet.runner('fileserver.envs')).toEqual(['base', 'dev', 'feature/x', 'qa', 'v1']);
    expect(await fleet.runner('fileserver.file_list')).toEqual(['lib/web/init.sls', 'local', 'which']);
    expect(await fleet.runner('fileserver.dir_list')).toEqual(['lib', 'lib/web']);
    expect(await fleet.runner('fileserver.file_list', 'base', '-gitfs')).toEqual(['local', 'which']);
    expect(await fleet.runner('fileserver.file_list', 'qa')).toEqual(['q/init.sls', 'q/x']);
    expect(await fleet.runner('fileserver.file_list', 'wip-1')).toEqual([]);
    expect(await served(fleet, 'which')).toBe('git');
    expect(await served(fleet, 'which?saltenv=feature/x')).toBe('feature/x');
    expect(await served(fleet, 'which?saltenv=v1')).toBe('git');
    expect(await served(fleet, 'lib/web/init.sls?saltenv=dev')).toBe('formula');

    states.git(['branch', '-D', 'dev']);
    states.commit({ 'srv/which': 'newer' });
    expect(await fleet.runner('fileserver.update')).toBe(true);
    expect(await served(fleet, 'which')).toBe('newer');
    expect(await fleet.runner('fileserver.envs')).not.toContain('dev');
    expect(fleet.master.stderr).not.toMatch(/gitfs/);
  });

  test('a job keeps its commit while the timer brings a newer one', async (context) => {
    const fleet = newFleet(context);
    const wait = `touch ${fleet.path('began')}; until [ -e ${fleet.path('go')} ]; do sleep 0.05; done`;
    const job = `wait: {cmd.run: [name: '${wait}']}\n${fleet.path('out')}: {file.managed: [source: salt://data]}\n`;
    const states = new Repository(fleet.path('states'), { 'job.sls': job, data: 'old' });
    await start(fleet, { gitfs_remotes: [{ [states.url]: [{ update_interval: 0.2 }] }] }, 'a');
    const running = fleet.job('a', 'state.apply', 'job');
    await until('the job began', () => existsSync(fleet.path('began')));
    states.commit({ data: 'new', added: '' });
    await until('the commit was fetched', async () => (await fleet.runner('fileserver.file_list')).includes('added'));
    fleet.write('go', '');
    context.expect((await running).a.outcome).toBe('returned');
    context.expect(readFileSync(fleet.path('out'), 'utf8')).toBe('old');
    context.expect(await served(fleet, 'data')).toBe('new');
  });

  test('an unreachable remote keeps its copy, says so, and shows no password', async (context) => {
    const { expect, onTestFinished } = context;
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: 'good' });
    const server = await serveRepository(states, onTestFinished, { login: `deploy:${PASSWORD}` });
    const gitfs_remotes = [server.url.replace('//', `//deploy:${encodeURIComponent(PASSWORD)}@`)];
    await start(fleet, { gitfs_remotes, log_level: 'debug' }, 'a');
    expect(await served(fleet, 'file')).toBe('good');

    server.mode = 'down';
    await fleet.master.stop();
    await fleet.startMaster();
    const update = await fleet.run('salt-run', 'fileserver.update');
    expect(update).toMatchObject({ code: 1, stdout: expect.stringMatching(/repo\.git:.*503.*last good copy/s) });
    expect(await fleet.runner('fileserver.file_list')).toEqual(['file']);
    server.mode = 'up';
    expect((await fleet.run('salt-run', 'fileserver.update')).code).toBe(0);
    await fleet.catchUp();
    expect(fleet.tagged('muster/gitfs/failed')).toMatchObject([{ remote: server.url, has_copy: true }]);
    expect(fleet.tagged('muster/gitfs/recovered')).toHaveLength(1);
    expect(fleet.master.stderr).toContain('last good copy');
    expect(JSON.stringify([update, fleet.events, fleet.master.stderr])).not.toContain('s3cret');
    expect(
      spawnSync('grep', ['-rlE', `s3cret|${btoa('deploy:s3cret').slice(0, 16)}`, fleet.path('master')]).status,
    ).toBe(1);
  });

  test('a hung remote times out, and holds up neither the start nor the others', async (context) => {
    const { expect, onTestFinished } = context;
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: '' });
    const server = await serveRepository(states, onTestFinished, { login: `deploy:${PASSWORD}` });
    server.mode = 'hung';
    const login = { gitfs_user: 'deploy', gitfs_password: PASSWORD, gitfs_insecure_auth: true };
    await start(fleet, { gitfs_remotes: [server.url, states.url], git_fetch_timeout: 8, ...login });
    const logins = () => server.requests.filter(({ headers }) => headers.authorization).length;
    await until('git logged in', () => logins() > 0);
    const commands = spawnSync('ps', ['-eww', '-o', 'args'])
      .stdout.toString()
      .split('\n')
      .filter((line) => line.includes(server.url));
    expect(commands).not.toEqual([]);
    expect(commands.join()).not.toMatch(/s3cret|Basic/);
    expect(await fleet.runner('fileserver.file_list')).toEqual(['file']);
    expect(fleet.tagged('muster/gitfs/failed')).toEqual([]);
    await until('the fetch timed out', () => fleet.tagged('muster/gitfs/failed').length > 0);
    expect(fleet.tagged('muster/gitfs/failed')).toMatchObject([
      { error: expect.stringContaining('within 8 s'), has_copy: false },
    ]);

    await fleet.client.runner({ fun: 'fileserver.update', arg: [] }, { async: true });
    await until('git asked again', () => logins() > 1);
    expect((await fleet.master.stop()).code).toBe(0);
    await until('git ended with the master', () => server.requests.every(({ socket }) => socket.destroyed));
  });

  test('nothing in a repository leads out of it', async (context) => {
    const { expect } = context;
    const fleet = newFleet(context);
    fleet.write('salt/private', 'private');
    const states = new Repository(fleet.path('states'), {
      '.gitattributes': '* text eol=crlf ident\n',
      file: '$Id$\n',
      inside: { link: 'file' },
      absolute: { link: fleet.path('salt/private') },
      folder: { link: fleet.path('salt') },
      climbing: { link: '../../../../../../../../../../salt/private' },
    });
    const inner = states.git(['mktree'], `100644 blob ${states.git(['rev-parse', 'HEAD:file'])}\tescaped\n`);
    const dots = states.git(['commit-tree', '-m', 'dots', states.git(['mktree'], `040000 tree ${inner}\t..\n`)]);
    states.git(['update-ref', 'refs/heads/dots', dots]);
    states.git(['update-ref', 'refs/heads/--help', 'HEAD']);
    const gitfs_saltenv = [{ linked: [{ ref: 'master' }, { root: 'folder' }] }];
    await start(fleet, { gitfs_remotes: [states.url], gitfs_saltenv }, 'a');

    expect(await fleet.runner('fileserver.file_list')).toEqual(['.gitattributes', 'file', 'inside']);
    expect(await served(fleet, 'inside?saltenv=--help')).toBe('$Id$\n');
    for (const path of ['absolute', 'climbing', 'folder/private', '../../refs.json'])
      expect(await served(fleet, path)).toBe(false);
    expect(await fleet.runner('fileserver.file_list', 'linked')).toContain('link out of the repository');
    expect(await fleet.runner('fileserver.file_list', 'dots')).toContain('cannot unpack');
    expect(readdirSync(fleet.path('master'), { recursive: true }).join()).not.toContain('escaped');
  });

  test('reactions and orchestrations come from git, and their workers do not fetch', async (context) => {
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), {
      'react.sls': 'go: {runner.state.orchestrate: [args: [mods: deploy]]}\n',
      'deploy.sls': 'event.send: {salt.runner: [tag: test/deployed]}\n',
    });
    const server = await serveRepository(states, context.onTestFinished);
    await start(fleet, { gitfs_remotes: [server.url], reactor: [{ 'test/go': ['salt://react.sls'] }] });
    await fleet.runner('fileserver.update');
    const requests = server.requests.length;
    await fleet.client.fireEvent('test/go', {});
    await until('the orchestration ran', () => fleet.tagged('test/deployed').length > 0);
    context.expect(server.requests).toHaveLength(requests);
  });

  test("the master's proxy_host carries the fetch", async (context) => {
    context.skip(spawnSync('tinyproxy', ['-v']).status !== 0, 'tinyproxy is not installed');
    const fleet = newFleet(context);
    const server = await serveRepository(new Repository(fleet.path('states'), { file: '' }), context.onTestFinished);
    const port = await freePort();
    fleet.write('proxy.conf', `Port ${port}\nListen 127.0.0.1\nBasicAuth gate keeper\n`);
    const proxy = spawn('tinyproxy', ['-d', '-c', fleet.path('proxy.conf')], { stdio: 'ignore' });
    context.onTestFinished(() => void signalChild(proxy, 'SIGKILL'));
    await until('the proxy listened', () => once(connect(port, '127.0.0.1').end(), 'connect'));
    const settings = { proxy_host: '127.0.0.1', proxy_port: port, proxy_username: 'gate', proxy_password: 'keeper' };
    await start(fleet, { gitfs_remotes: [server.url], no_proxy: [], ...settings });
    context.expect(await fleet.runner('fileserver.file_list')).toEqual(['file']);
    context.expect(server.requests.filter(({ headers }) => !headers.via?.includes('tinyproxy'))).toEqual([]);
    signalChild(proxy, 'SIGKILL');
    await once(proxy, 'exit');
    context
      .expect((await fleet.runner('fileserver.update'))[server.url])
      .toContain(`${port} (set by the master's proxy_host)`);
  });

  test('a minion without a master fetches for itself, and falls back on its copy', async (context) => {
    const { expect } = context;
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), {
      file: 'first',
      'top.sls': "base: {'*': [a]}",
      'a.sls': 'a: 1',
    });
    const server = await serveRepository(states, context.onTestFinished);
    const settings = {
      fileserver_backend: ['roots', 'gitfs'],
      gitfs_remotes: [server.url],
      ext_pillar: [{ git: [server.url] }],
    };
    const read = () => masterless(fleet, settings, 'cp.get_file_str', 'salt://file');
    expect((await read()).value).toBe('first');
    states.commit({ file: 'second' });
    expect((await read()).value).toBe('second');
    server.mode = 'down';
    expect(await read()).toEqual({ value: 'second', stderr: expect.stringContaining('last good copy') });
    expect((await masterless(fleet, settings, 'pillar.items')).value).toEqual({ a: 1 });
  });

  test.for([
    [{ gitfs_base: 'dev' }, ['base', 'master', 'v1']],
    [{ gitfs_ref_types: ['branch'] }, ['base', 'dev']],
    [{ gitfs_saltenv_whitelist: ['base', 'v*'] }, ['base', 'v1']],
    [{ gitfs_disable_saltenv_mapping: true, gitfs_saltenv: [{ live: [{ ref: 'v1' }] }] }, ['base', 'live']],
  ] as const)('the environments with %j', async ([options, expected], context) => {
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: '' });
    states.git(['tag', 'v1']);
    states.commit({ file: 'dev' }, 'dev');
    const settings = { fileserver_backend: ['gitfs'], gitfs_remotes: [states.url], ...options };
    context.expect((await masterless(fleet, settings, 'cp.envs')).value).toEqual(expected);
  });

  test('a password goes to a verified server, unless ssl_verify or insecure_auth say otherwise', async (context) => {
    const { expect, onTestFinished } = context;
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: '' });
    const secure = await serveRepository(states, onTestFinished, { login: `deploy:${PASSWORD}`, selfSigned: true });
    const plain = await serveRepository(states, onTestFinished);
    const list = (url: string, ...own: object[]) => {
      const gitfs_remotes = [{ [url]: [{ user: 'deploy' }, { password: PASSWORD }, ...own] }];
      return masterless(fleet, { fileserver_backend: ['gitfs'], gitfs_remotes }, 'cp.list_master');
    };
    expect(await list(plain.url)).toEqual({ value: [], stderr: expect.stringContaining('insecure_auth') });
    expect(await list(secure.url)).toEqual({ value: [], stderr: expect.stringContaining('certificate') });
    expect([...plain.requests, ...secure.requests]).toEqual([]);
    expect((await list(secure.url, { ssl_verify: false })).value).toEqual(['file']);
  });

  test('a password does not follow a redirect to another server', async (context) => {
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: '' });
    const first = await serveRepository(states, context.onTestFinished);
    const other = await serveRepository(states, context.onTestFinished, { login: 'deploy:word' });
    first.movedTo = other.url;
    const settings = { fileserver_backend: ['gitfs'], gitfs_remotes: [first.url.replace('//', '//deploy:word@')] };
    context.expect((await masterless(fleet, settings, 'cp.list_master')).value).toEqual([]);
    context.expect(new Set(other.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  });

  test('privkey reaches ssh', async (context) => {
    const fleet = newFleet(context);
    const states = new Repository(fleet.path('states'), { file: '' });
    fleet.write(
      'bin/ssh',
      `#!/bin/sh\necho "$@" > ${fleet.path('arguments')}\nexec git upload-pack ${states.folder}\n`,
    );
    spawnSync('chmod', ['+x', fleet.path('bin/ssh')]);
    await fleet.configure();
    const gitfs = {
      fileserver_backend: ['gitfs'],
      gitfs_remotes: ['git@127.0.0.1:states.git'],
      gitfs_privkey: '/keys/deploy',
    };
    const args = ['-c', fleet.configureMinion('solo', gitfs), '--local', 'cp.list_master'];
    const { stdout } = await fleet.launch('salt-call', args, {
      env: { PATH: `${fleet.path('bin')}:${process.env.PATH}` },
    }).done;
    context.expect(stdout).toContain('- file');
    context.expect(readFileSync(fleet.path('arguments'), 'utf8')).toContain('-i /keys/deploy');
  });
});

describe('ext_pillar', () => {
  test('git follows the environment, mounts other repositories and is updated by its runner', async (context) => {
    const { expect } = context;
    const fleet = newFleet(context);
    const top = "{{ saltenv }}: {'*': [app, shared.users]}";
    const main = new Repository(fleet.path('main'), { 'pillar/top.sls': top, 'pillar/app.sls': 'app: stable' });
    main.commit({ 'pillar/app.sls': 'app: dev' }, 'dev');
    const shared = new Repository(fleet.path('shared'), { 'users.sls': 'users: [{{ grains.id }}]' });
    const mounted = (env: string) => ({ [`master ${shared.url}`]: [{ mountpoint: 'shared' }, { root: '' }, { env }] });
    await start(
      fleet,
      { git_pillar_root: 'pillar', ext_pillar: [{ git: [`__env__ ${main.url}`, mounted('base'), mounted('dev')] }] },
      'a',
    );
    const inEnvironment = async (name: string) =>
      JSON.parse((await fleet.run('salt-run', '--out=json', 'pillar.show_pillar', 'a', `pillarenv=${name}`)).stdout);

    expect((await fleet.job('a', 'pillar.get', 'app')).a.return).toBe('stable');
    expect(await inEnvironment('dev')).toEqual({ app: 'dev', users: ['a'] });
    expect(await inEnvironment('absent')).toEqual({
      _errors: [expect.stringMatching(/ext_pillar git.*no branch or tag absent/)],
    });
    main.commit({ 'pillar/app.sls': 'app: newer' });
    expect(await fleet.runner('git_pillar.update')).toEqual({
      [`__env__ ${main.url}`]: true,
      [`master ${shared.url}`]: null,
    });
    spawnSync('rm', ['-r', main.folder]);
    expect(await fleet.run('salt-run', 'git_pillar.update')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('last good copy'),
    });
    expect(await fleet.runner('pillar.show_pillar', 'a')).toEqual({ app: 'newer', users: ['a'] });
  });

  test.for([
    [{}, { who: 'json', seen: 'none', both: { list: [2], roots: 1, yaml: 1 } }],
    [{ ext_pillar_first: true }, { who: 'roots', seen: 'json', both: { list: [1], roots: 1, yaml: 1 } }],
    [{ pillar_merge_lists: true }, { who: 'json', seen: 'none', both: { list: [1, 2], roots: 1, yaml: 1 } }],
    [{ pillar_source_merging_strategy: 'overwrite' }, { who: 'json', seen: 'none', both: { list: [2], yaml: 1 } }],
  ] as const)('commands are merged with %j', async ([options, expected], context) => {
    const fleet = newFleet(context);
    fleet.write('pillar/top.sls', "base: {'*': [own]}");
    fleet.write('pillar/own.sls', "who: roots\nseen: {{ pillar.get('who', 'none') }}\nboth: {list: [1], roots: 1}");
    const ext_pillar = [
      { cmd_yaml: "echo '{who: yaml, both: {list: [2], yaml: 1}}'" },
      { cmd_json: `echo '{"who": "json"}'` },
    ];
    context.expect((await masterless(fleet, { ext_pillar, ...options }, 'pillar.items')).value).toEqual(expected);
  });

  test('an id stays one word of text, however %s is quoted', async (context) => {
    const fleet = newFleet(context);
    fleet.write('show.cjs', 'console.log(JSON.stringify({ [process.argv[2]]: process.argv.slice(3) }))');
    const show = `${process.execPath} ${fleet.path('show.cjs')}`;
    const forms = { bare: '%s', single: "'%s'", double: '"%s"', nested: '"$(echo %s)"' };
    await start(fleet, {
      ext_pillar: Object.entries(forms).map(([name, form]) => ({ cmd_json: `${show} ${name} ${form}` })),
    });
    for (const id of ['web1', `a  b'; echo "$(echo x)" \`echo y\` * $& %s`]) {
      context
        .expect(await fleet.runner('pillar.show_pillar', id))
        .toEqual({ bare: [id], single: [id], double: [id], nested: [id] });
    }
  });

  test('each source that fails is named, and its output stays in the log', async (context) => {
    const { expect } = context;
    const fleet = newFleet(context);
    const broken = new Repository(fleet.path('broken'), { 'top.sls': "base: {'*': [missing]}" });
    const ext_pillar = [
      { cmd_yaml: 'echo a: 1; echo private >&2; exit 3' },
      { cmd_json: 'echo private' },
      { cmd_yaml: 'echo private' },
      { git: [`master file://${fleet.path('absent')}`] },
      { git: [broken.url] },
      { cmd_yaml: 'echo good: 1' },
    ];
    await start(fleet, { ext_pillar }, 'a');
    const pillar = await fleet.runner('pillar.show_pillar', 'a');
    const errors = [
      /cmd_yaml.*status 3$/,
      /cmd_json.*not print JSON$/,
      /cmd_yaml.*dictionary$/,
      /git.*never been fetched/,
      /git.*'missing'/,
    ];
    expect(pillar).toEqual({ good: 1, _errors: errors.map((error) => expect.stringMatching(error)) });
    expect(fleet.master.stderr).toContain('private');
    expect((await fleet.job('a', 'state.apply')).a.retcode).toBe(5);
  });
});
