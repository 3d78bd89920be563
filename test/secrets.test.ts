import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ADMIN, addApi } from './support/api.ts';
import { Fleet, plain } from './support/fleet.ts';

/** Every secret is `HUSH-` and its kind, so a leak names itself. */
const MARKERS = /HUSH-[\w-]+/g;
const MASK = '**********';

// The tests plant secrets in one fleet, and the last searches everything that others can see of it.
describe('secrets', () => {
  const fleet = new Fleet();
  const server = createServer((_, response) => response.end('fine'));
  const salt = async (...words) => (await fleet.run('salt', '--out=json', 'a', ...words)).stdout;
  const saltRun = async (...words) => (await fleet.run('salt-run', '--out=json', ...words)).stdout;
  const lastJid = async (fun) =>
    Object.keys(
      await fleet.runner(
        'jobs.list_jobs',
        new Map([
          ['search_function', fun],
          ['__kwarg__', true],
        ]),
      ),
    ).at(-1);
  let sealed: (text: string) => Promise<string>;

  function writePrivately(name, text) {
    fleet.write(name, text);
    chmodSync(fleet.path(name), 0o600);
    return fleet.path(name);
  }

  beforeAll(async () => {
    const sk_file = fleet.path('nacl');
    fleet.write('sdb.yaml', 'phrase: HUSH-sdb');
    const scheduledWithSdb = (fun) => ({
      files: { driver: 'yaml', files: [fleet.path('sdb.yaml')] },
      schedule: { fromSdb: { function: fun, hours: 1, run_on_start: true, kwargs: { phrase: 'sdb://files/phrase' } } },
    });
    await fleet.configure({
      state_events: true,
      log_level: 'debug',
      'nacl.config': { sk_file, pk_file: `${sk_file}.pub` },
      ...scheduledWithSdb('test.arg'),
      reactor: [{ 'test/react': ['salt://react.sls'] }],
    });
    await fleet.startMaster();
    await fleet.runner('nacl.keygen', sk_file);
    sealed = async (text) => `NACL[${await fleet.runner('nacl.enc', text)}]`;
    fleet.write('pillar/top.sls', "base: {'*': [common], a: [own]}");
    fleet.write('pillar/common.sls', `#!yaml|nacl\nplain: HUSH-plain\nsealed: ${await sealed('HUSH-sealed')}`);
    const kwargs = `{phrase: '${await sealed('HUSH-schedule')}'}`;
    fleet.write(
      'pillar/own.sls',
      `#!yaml|nacl\nschedule: {echo: {function: test.kwarg, hours: 1, run_on_start: true, kwargs: ${kwargs}}}`,
    );
    await fleet.startMinion('a', { log_level: 'debug', ...scheduledWithSdb('test.kwarg') });
    await addApi(fleet, { users: { alice: ADMIN, bob: ADMIN } });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  });
  afterAll(() => {
    server.close();
    return fleet.close();
  });

  test("the diff of a private file is its starter's alone, and that of a public one is everyone's", async () => {
    const path = (name, text = 'HUSH-old\n') => writePrivately(`files/${name}`, text);
    fleet.write('files/public', 'public-old\n');
    fleet.write('files/closing', 'HUSH-was-open\n');
    for (const name of ['public', 'closing']) chmodSync(fleet.path('files', name), 0o644);
    fleet.write('salt/tree/leaf', 'HUSH-recursed\n');
    fleet.write(
      'salt/files.sls',
      `${path('managed')}: {file.managed: [contents_pillar: plain, mode: 600, fire_event: True]}
${path('mixed')}: {file.managed: [contents: "{{ pillar.sealed }} HUSH-beside"]}
${fleet.path('files/closing')}: {file.managed: [contents_pillar: plain, mode: 640]}
${fleet.path('files/new')}: {file.managed: [contents_pillar: plain, mode: 600, new_file_diff: True]}
${fleet.path('files/public')}: {file.managed: [contents: public-new]}
${path('replaced')}: {file.replace: [pattern: old, repl: replaced]}
${path('appended')}: {file.append: [text: HUSH-appended]}
${path('line')}: {file.line: [content: HUSH-line, mode: insert, location: end]}
${path('values', 'key=HUSH-value\n')}: {file.keyvalue: [key: key, value: HUSH-keyvalue]}
${path('ini', '[a]\nb = HUSH-ini\n')}: {ini.options_present: [sections: {a: {b: HUSH-option}}]}
${path('json', '{"a": "HUSH-json"}')}: {file.serialize: [dataset: {a: HUSH-merged}, serializer: json, merge_if_exists: True]}
${path('tree/leaf').replace(/\/leaf$/, '')}: {file.recurse: [source: 'salt://tree']}
read: {module.run: [pillar.get: [plain]]}`,
    );
    for (const words of [['test=True'], []])
      expect(await salt('state.apply', 'files', ...words)).toContain('-HUSH-old\\n+HUSH-plain');
    expect(await salt('file.read', fleet.path('files/managed'))).toContain('HUSH-plain');
    expect(await salt('file.replace', fleet.path('files/managed'), 'plain', 'edited')).toContain('+HUSH-edited');
    expect(await salt('state.single', 'file.managed', path('single'), 'contents=HUSH-contents')).toContain(
      '+HUSH-contents',
    );
    fleet.write('copied', 'HUSH-copied');
    expect((await fleet.run('salt-cp', 'a', fleet.path('copied'), fleet.path('files/copied'))).code).toBe(0);
    await fleet.catchUp();
    const returned = fleet.tagged(`salt/job/${await lastJid('state.apply')}/ret/a`)[0].return;
    expect(Object.values(returned).map(({ result }) => result)).toEqual(Array(13).fill(true));
    expect(
      Object.values(returned)
        .map(({ changes }) => changes.diff)
        .slice(0, 5),
    ).toEqual([MASK, MASK, MASK, MASK, expect.stringContaining('-public-old\n+public-new')]);
  });

  test('secret arguments reach their function, and what it gives back reaches the starter', async () => {
    fleet.write('salt/inline.sls', "{% do salt['log.error'](pillar.given) %}\necho {{ pillar.given }}; false: cmd.run");
    const inline = 'pillar={given: HUSH-inline, action: start}';
    expect(await salt('state.apply', 'inline', inline)).toContain('"stdout": "HUSH-inline"');
    const call = await fleet.run('salt-call', '-c', fleet.path('a/etc'), 'state.apply', 'inline', inline);
    expect(call.stdout).toContain('HUSH-inline');
    const url = `127.0.0.1:${server.address().port}`;
    expect(await salt('http.query', `http://${url}`, 'username=me', 'password=HUSH-http')).toContain('fine');
    expect(await salt('http.query', `http://me:HUSH-url@${url}`, 'header_dict={X-Key: HUSH-header}')).toContain('fine');
    await salt('state.single', 'user.present', 'muster-nobody', 'password=HUSH-user', 'test=True');
    await salt('shadow.set_password', 'muster-nobody', 'HUSH-positional');
    expect(await salt('test.arg', 'api_token=HUSH-named')).toContain('HUSH-named');
    expect(await salt('test.arg,test.echo', 'password=HUSH-multi', ',', 'open')).toContain('HUSH-multi');
    await saltRun('salt.cmd', 'shadow.gen_password', 'HUSH-forwarded');
    await saltRun('salt.execute', 'a', 'shadow.gen_password', 'arg=[HUSH-executed]');

    await fleet.catchUp();
    const event = fleet.tagged(`salt/job/${await lastJid('state.apply')}/ret/a`)[0];
    expect(event.fun_args).toEqual(['inline', { pillar: { given: MASK, action: MASK }, __kwarg__: true }]);
    expect(Object.values(event.return)).toEqual([
      expect.objectContaining({ result: false, start_time: expect.any(String) }),
    ]);
  });

  test('a job that is running or held is listed without them', async () => {
    const { stdout } = await fleet.run(
      'salt',
      '--async',
      'a',
      'cmd.run',
      'sleep 600',
      'env={DB_PASSWORD: HUSH-running}',
    );
    const jid = /\d{20}/.exec(stdout)[0];
    await expect.poll(() => fleet.runner('jobs.active')).toHaveProperty(jid);
    const listings = [
      await salt('saltutil.running'),
      await salt('saltutil.find_job', jid),
      await saltRun('jobs.active'),
    ];
    for (const listing of listings)
      expect([listing.includes('sleep 600'), listing.match(MARKERS)]).toEqual([true, null]);
    await salt('saltutil.kill_job', jid);
  });

  test('pillar is given to whoever asks, unless they ask for it masked', async () => {
    for (const words of [['pillar.items'], ['pillar.get', 'plain'], ['pillar.item', 'plain'], ['pillar.raw']]) {
      expect(await salt(...words)).toContain('HUSH-plain');
      expect(await salt(...words, 'unmask=True')).toContain('HUSH-plain');
      expect(await salt(...words, 'unmask=False')).toMatch(/^(?!.*HUSH).*\*{10}/s);
    }
    expect(await salt('config.get', 'plain')).toContain('HUSH-plain');
    expect(await salt('pillar.get,test.echo', 'plain', ',', 'open')).toContain('HUSH-plain');
    expect(await salt('state.show_sls', 'files')).toContain('HUSH-appended');
    expect(await saltRun('pillar.show_pillar', 'a')).toContain('HUSH-plain');
    expect(await saltRun('cache.pillar', 'a')).toContain('HUSH-plain');
    expect(await saltRun('salt.cmd', 'pillar.get', 'plain')).toContain('HUSH-plain');
    expect(await saltRun('salt.execute', 'a', 'pillar.items')).toContain('HUSH-plain');
  });

  test('an orchestration, a schedule and a reaction pass decrypted values on, and show none', async () => {
    const out = (name) => fleet.path('files', name);
    fleet.write(
      'salt/passed.sls',
      `${out('passed')}: {file.managed: [contents_pillar: handed]}\necho {{ pillar.handed }}: cmd.run`,
    );
    writePrivately('files/staged', 'HUSH-staged\n');
    fleet.write(
      'salt/orch.sls',
      `function: {salt.function: [name: cmd.run, tgt: a, arg: ['echo {{ pillar.sealed }} {{ pillar.given }} | tee ${out('function')}']]}
state: {salt.state: [tgt: a, sls: passed, pillar: {handed: '{{ pillar.sealed }}'}]}
diff: {salt.function: [name: file.replace, tgt: a, arg: [${out('staged')}, staged, changed]]}
pillar: {salt.function: [name: pillar.get, tgt: a, arg: [plain]]}
runner: {salt.runner: [name: pillar.show_pillar, minion: a]}
echo: {salt.runner: [name: test.arg, phrase: '{{ pillar.sealed }}']}`,
    );
    const answer = await saltRun('state.orchestrate', 'orch', 'pillar={given: HUSH-orch}');
    expect([JSON.parse(answer).retcode, answer]).toEqual([0, expect.stringContaining('+HUSH-changed')]);
    expect([readFileSync(out('function'), 'utf8'), readFileSync(out('passed'), 'utf8')]).toEqual([
      'HUSH-sealed HUSH-orch\n',
      'HUSH-sealed\n',
    ]);

    fleet.write(
      'salt/react.sls',
      `#!yaml|nacl\nreact: {local.file.write: [tgt: a, arg: [${out('reacted')}, '${await sealed('HUSH-reactor')}']]}`,
    );
    await fleet.client.fireEvent('test/react', {});
    await expect.poll(() => existsSync(out('reacted')) && readFileSync(out('reacted'), 'utf8')).toBe('HUSH-reactor\n');
    await expect.poll(() => fleet.events.find(({ data }) => data.schedule === 'echo')?.data.return.phrase).toBe(MASK);
  });

  test("a value from sdb is masked in a master's and in a minion's schedule", async () => {
    const returnOf = (isWanted) => fleet.events.find(({ data }) => data.return && isWanted(data))?.data.return;
    await expect.poll(() => returnOf(({ schedule }) => schedule === 'fromSdb')?.phrase).toBe(MASK);
    await expect.poll(() => returnOf(({ user }) => user === 'schedule:fromSdb')?.kwargs.phrase).toBe(MASK);
  });

  test("a command's output is masked whether its daemon or a deputy makes the return, and while it is followed", async () => {
    const file = writePrivately('printed', 'key HUSH-sealed\n');
    for (const line of [`cat ${file}`, `cat ${file}; head -c 300000 /dev/zero | tr '\\0' x`])
      expect(await salt('cmd.run', line)).toContain('key HUSH-sealed');
    const untilReleased = `until [ -e ${file}.go ]; do sleep 0.05; done`;
    const jid = await fleet.publish('a', 'cmd.run', `cat ${file}; ${untilReleased}; cat ${file}`);
    const followers = [
      fleet.launch('salt-run', ['jobs.follow', jid]),
      fleet.launch('salt', [
        '--follow',
        'a',
        'cmd.run',
        `echo key $TOKEN; ${untilReleased}; cat ${file}`,
        'env={TOKEN: HUSH-token}',
      ]),
    ];
    for (const follower of followers) await expect.poll(() => follower.stdout).toBe(`a: key ${MASK}\n`);
    fleet.write('printed.go', '');
    for (const { done } of followers) expect((await done).stdout).toBe(`a: key ${MASK}\n`.repeat(2));
  });

  test('a stored return is whole for its starter alone', async () => {
    const own = /\d{20}/.exec((await fleet.run('salt', '--async', 'a', 'pillar.get', 'plain')).stdout)[0];
    await expect.poll(() => fleet.runner('jobs.lookup_jid', own)).toEqual({ a: 'HUSH-plain' });
    expect(await saltRun('jobs.list_job', own, 'unmask=True')).toContain('HUSH-plain');

    const [alice, bob] = [await fleet.login('alice'), await fleet.login('bob')];
    const ask = async (token, body) => (await fleet.request('/', { token, body })).body.return[0];
    const job = { tgt: 'a', fun: 'pillar.get', arg: ['plain'] };
    expect(await ask(alice, { client: 'local', ...job })).toEqual({ a: 'HUSH-plain' });
    const { jid } = await ask(alice, { client: 'local_async', ...job });
    const readings = async (token) => [
      (await fleet.request(`/jobs/${jid}`, { token })).body.return[0].a,
      (await fleet.request(`/muster/jobs/${jid}`, { token })).body.outcomes[0].result?.return,
      (await ask(token, { client: 'runner', fun: 'jobs.lookup_jid', jid, unmask: true })).a,
    ];
    await expect.poll(() => readings(alice)).toEqual(Array(3).fill('HUSH-plain'));
    expect(await readings(bob)).toEqual(Array(3).fill(MASK));
    expect(await fleet.runner('jobs.lookup_jid', jid)).toEqual({ a: MASK });
    expect(await saltRun('jobs.lookup_jid', jid, 'unmask=True')).toContain('HUSH-plain');
  });

  test('no event, listing, log or metric holds any of them', async () => {
    const token = await fleet.login('bob');
    const get = async (path) => {
      const { status, body } = await fleet.request(path, { token });
      expect([path, status]).toEqual([path, 200]);
      return body;
    };
    const jobs = await fleet.runner('jobs.list_jobs');
    const outputs = {
      jobs,
      api: await get('/jobs'),
      page: await get('/muster/jobs?limit=500'),
      metrics: await get('/metrics'),
    };
    for (const [jid, { Function: fun }] of Object.entries(jobs)) {
      const lookup = await fleet.request('/', { token, body: { client: 'runner', fun: 'jobs.lookup_jid', jid } });
      const listed = plain((await fleet.client.runner({ fun: 'jobs.list_job', arg: [jid] })).result.return);
      if (listed.User !== 'bob')
        outputs[`${fun} ${jid}`] = [listed, lookup.body, await get(`/jobs/${jid}`), await get(`/muster/jobs/${jid}`)];
    }
    for (const folder of ['a', 'master'].map((root) => fleet.path(root, 'var/log/salt')))
      for (const name of readdirSync(folder)) outputs[name] = readFileSync(`${folder}/${name}`, 'utf8');
    outputs.terminals = [fleet.master.stderr, fleet.minions.a.stderr, fleet.api.stderr];
    await fleet.catchUp();
    for (const { tag, data, cursor } of fleet.events) outputs[`${tag} ${data.fun} ${cursor}`] = [tag, data];

    const leaks = Object.entries(outputs).flatMap(([where, output]) => {
      const found = JSON.stringify(output).match(MARKERS);
      return found ? [`${where}: ${[...new Set(found)]}`] : [];
    });
    expect(leaks).toEqual([]);
    expect(outputs['muster-minion']).toContain(MASK);
  });
});
