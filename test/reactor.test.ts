import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { describe, test } from 'vitest';
import { BIN, startFleet, until } from './support/fleet.ts';

const EXAMPLES = fileURLToPath(new URL('../examples/salt', import.meta.url));
const jobsOf = (fleet) =>
  fleet.events
    .filter(({ tag, data }) => /^salt\/job\/\d+\/new$/.test(tag) && data.user === 'reactor')
    .map(({ data }) => data);

/** `rules` gives each tag the text of its file. A last rule answers `done/N`, which shows that all before is dealt with. */
async function reactingFleet(rules, options, onFinished) {
  const all = Object.entries({ ...rules, 'done/*': 'x: {runner.event.send: [tag: seen/{{ tag }}]}' });
  const files = Object.fromEntries(all.map(([, text], index) => [`salt/r${index}.sls`, text]));
  const reactor = all.map(([tag], index) => ({ [tag]: [`salt://r${index}.sls`] }));
  const fleet = await startFleet({ ...options, files, master: { reactor, ...options.master } }, onFinished);
  fleet.settle = async () => {
    const tag = `done/${fleet.events.length}`;
    await until('the master takes an event', () => fleet.client.fireEvent(tag, {}).then(() => true));
    await until('the reactor is done', () => fleet.tagged(`seen/${tag}`).length > 0);
  };
  return fleet;
}

describe.concurrent('the reactor', () => {
  test('event data stays one value, whatever it holds', async ({ expect, onTestFinished }) => {
    const fleet = await reactingFleet(
      {
        say: `{% macro job(name) %}
{{ name }}:
  local.test.arg:
    - tgt: {{ data['id'] }}
    - arg:
      - {{ data['text'] }}
      - 'quoted {{ data['text'] }}'
      - {{ data['text'] | json }}
      - {{ data['nested'] }}
      - word={{ data['text'] }}
    - kwarg:
        flow: [{{ data['text'] }}, {{ data['number'] }}]
        text: '{{ data['nested'] | json }}'
{% endmacro %}
{{ job('only') }}`,
      },
      { minions: ['a'] },
      onTestFinished,
    );
    const texts = [
      'x\nsecond:\n  local.cmd.run:\n    - tgt: a\n    - arg: [id]',
      "it's], b: [",
      '{{ 7 * 7 }}',
      'runas=root',
      '{a: b}',
      '*a # c',
      '- item',
    ];
    for (const text of texts)
      await fleet.client.fireEvent('say', { id: 'a', text, number: 7, nested: { __kwarg__: true, k: 'v' } });
    await fleet.client.fireEvent('say', { id: "a\n    - tgt: '*'", text: '', number: 7, nested: {} });
    await fleet.settle();
    const keywords = (text) => ({
      __kwarg__: true,
      word: text,
      flow: [text, 7],
      text: '{"__kwarg__": true, "k": "v"}',
    });
    expect(jobsOf(fleet).map(({ fun, arg }) => ({ fun, arg }))).toEqual(
      texts.map((text) => ({ fun: 'test.arg', arg: [text, `quoted ${text}`, text, { k: 'v' }, keywords(text)] })),
    );
  });

  test('each event is reacted to once, across kills of the master', async ({ expect, onTestFinished }) => {
    const job = (name) => `${name}: {local.test.echo: [tgt: a, arg: ['${name} {{ data.n }}']]}`;
    const fleet = await reactingFleet(
      { work: `${job('first')}\n${job('second')}` },
      { minions: ['a'] },
      onTestFinished,
    );
    const numbers = Array.from({ length: 60 }, (_, n) => n);
    await Promise.all(numbers.map((n) => fleet.client.fireEvent('work', { n })));
    for (const reached of [1, 31, 71]) {
      await until('some reactions', () => jobsOf(fleet).length >= reached);
      await fleet.master.stop('SIGKILL');
      await fleet.startMaster();
    }
    await fleet.settle();
    expect(jobsOf(fleet).map(({ arg }) => arg[0])).toEqual(numbers.flatMap((n) => [`first ${n}`, `second ${n}`]));
  });

  test.for([
    ['its own returns', 'salt/job/*/ret/*', "again: {local.test.ping: [tgt: '*']}"],
    ['an event that its job sends', 'loop', 'again: {local.event.send: [tgt: a, arg: [loop]]}'],
    [
      'its own returns, under a new ID each time',
      'salt/job/*/ret/*',
      "again{{ data.jid }}: {local.test.ping: [tgt: '*']}",
    ],
    [
      'an event that its job sends by other means',
      'loop',
      'again: {local.event.fire_master: [tgt: a, arg: [{}, loop]]}',
    ],
    [
      'an event that its runner sends',
      'loop',
      'again: {runner.event.send: [tag: loop, data: {n: {{ data.get("n", 0) + 1 }}}]}',
    ],
  ])('a reaction to %s is stopped and named', async ([, tag, text], { expect, onTestFinished }) => {
    const fleet = await reactingFleet({ [tag]: text }, { minions: ['a', 'b'] }, onTestFinished);
    await (tag === 'loop' ? fleet.client.fireEvent('loop', {}) : fleet.job('a', 'test.ping'));
    await until('the loop is named', () => fleet.tagged('muster/reactor/loop').length > 0);
    await fleet.settle();
    expect(fleet.tagged('muster/reactor/loop')).toMatchObject([
      { reaction: expect.stringMatching(/^salt:..r0.sls: again\d*$/) },
    ]);
    expect(
      fleet.events.filter(
        ({ tag, data }) => tag.endsWith('/new') && data.user === 'reactor' && !JSON.stringify(data).includes('seen/'),
      ),
    ).toHaveLength(11);
  });

  test('equal events are no loop, even while the reactions to them run', async ({ expect, onTestFinished }) => {
    const fleet = await reactingFleet(
      {
        burst: "step1: {local.test.echo: [tgt: '*', arg: [one]]}",
        'salt/job/*/ret/*':
          "{% if data.return == 'one' %}\nstep2: {local.test.echo: [tgt: a, arg: [two]]}\n{% endif %}",
      },
      { minions: ['a'] },
      onTestFinished,
    );
    await Promise.all(Array.from({ length: 30 }, () => fleet.client.fireEvent('burst', { id: 'a' })));
    const count = (word) => jobsOf(fleet).filter(({ arg }) => arg[0] === word).length;
    await expect.poll(() => count('two')).toBe(30);
    await fleet.settle();
    expect([count('one'), count('two'), fleet.tagged('muster/reactor/loop')]).toEqual([30, 30, []]);
  });

  test("a cause is passed on through an orchestration, its jobs and their commands, and shows in no event's data", async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await reactingFleet(
      { go: 'x: {runner.state.orch: [mods: orch]}' },
      { minions: ['a'] },
      onTestFinished,
    );
    const command = `${BIN}/salt-call -c ${fleet.path('a/etc')} event.fire_master hello inner`;
    fleet.write('salt/orch.sls', `cmd.run: {salt.function: [tgt: a, arg: ['${command}']]}`);
    await fleet.client.fireEvent('go', {});
    await until('the event', () => fleet.tagged('inner').length > 0);
    const before = fleet.events[fleet.events.findIndex(({ tag }) => tag === 'inner') - 1];
    expect(before).toMatchObject({ tag: 'muster/reactor/cause', data: { event: 'inner' } });
    expect(Object.keys(fleet.tagged('inner')[0]).sort()).toEqual(['_stamp', 'cmd', 'data', 'id', 'pretag', 'tag']);
  });

  test('a reaction does not wait for pillars', async ({ expect, onTestFinished }) => {
    const fleet = await reactingFleet({}, {}, onTestFinished);
    const marks = fleet.path('compiling');
    fleet.write('pillar/top.sls', `{% do salt['cmd.shell']('echo >>${marks}; sleep 600') %}`);
    const count = Math.max(4, availableParallelism());
    for (let n = 0; n < count; n++) void fleet.runner('pillar.show_pillar', `m${n}`).catch(() => {});
    await expect.poll(() => readFileSync(marks, 'utf8').length).toBe(count);
    await fleet.client.fireEvent('done/now', {});
    await expect.poll(() => fleet.tagged('seen/done/now')).toHaveLength(1);
  });

  test('wheel and caller actions work, and a broken file is reported without stopping the others', async ({
    expect,
    onTestFinished,
  }) => {
    const fleet = await reactingFleet(
      {
        'salt/auth':
          "{% if data.act == 'pend' and data.id.startswith('web') %}\naccept: {wheel.key.accept: [args: [match: {{ data.id }}]]}\n{% endif %}",
        'salt/minion/*/start': "note: {caller.file.write: [args: [{{ opts.root_dir }}/note, '{{ data.id }} is up']]}",
        'salt/minion/*': '{{ undefined_name }}',
      },
      { master: { auto_accept: false } },
      onTestFinished,
    );
    await fleet.startMinion('web1');
    expect(await until('the note', () => readFileSync(fleet.path('master/note'), 'utf8'))).toBe('web1 is up\n');
    await expect
      .poll(() => fleet.tagged('muster/reactor/error'))
      .toMatchObject([{ error: expect.stringMatching(/r2\.sls.*undefined_name/) }]);
  });

  test('the example raises an alarm for a minion that is killed', async ({ expect, onTestFinished }) => {
    const master = {
      file_roots: { base: [EXAMPLES] },
      reactor: [{ 'muster/presence/*/lost': ['salt://reactor/lost.sls'] }],
    };
    const fleet = await startFleet({ master, minions: ['a', 'b'] }, onTestFinished);
    await fleet.minions.a.stop();
    await fleet.minions.b.stop('SIGKILL');
    await until('the alarm', () => fleet.tagged('example/alarm').length > 0);
    expect(fleet.tagged('example/alarm')).toMatchObject([{ text: 'Lost b (connection_closed)' }]);
  });
});
