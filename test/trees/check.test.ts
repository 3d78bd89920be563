import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { launch } from '../support/fleet.ts';

/** ROOT in a file's text stands for the folder. */
function folderWith(files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'muster-check-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof text === 'string' ? text.replaceAll('ROOT', root) : text);
  }
  return root;
}

const run = (...args) => launch('muster', ['check', ...args]).done;

/** Gives each list as `file:line kind` lines. */
async function check(files, argumentsFor = (root) => [root]) {
  const root = folderWith(files);
  const { code, stdout } = await run('--out', 'json', ...argumentsFor(root));
  const result = JSON.parse(stdout);
  const brief = (remarks) => remarks.map(({ file, line, kind }) => `${file.slice(root.length + 1)}:${line} ${kind}`);
  const [errors, warnings, unchecked] = [result.errors, result.warnings, result.unchecked].map(brief);
  return { root, code, stdout, errors, warnings, unchecked };
}

const lines = (...texts) => `${texts.join('\n')}\n`;
const NOP = '  test.nop';

describe('muster check', () => {
  it('finds nothing in the examples', async () => {
    const examples = join(import.meta.dirname, '../../examples');
    const { code, stdout } = await run(join(examples, 'salt'), '--pillar', join(examples, 'pillar'));
    expect(stdout).toMatch(/^0 errors and 0 warnings in \d\d+ files/);
    expect(code).toBe(0);
  });

  it.each(['\n', '\r\n'])('places states and arguments in every branch, with %j line ends', async (end) => {
    const text = lines(
      '\ufeff{#- a comment',
      '    of two lines -#}',
      '{%- for name in pillar.names -%}',
      '',
      '{{ name }}:',
      '  {%- if pillar.a %}',
      '  zpool.present:',
      '  {%- elif pillar.b %}',
      '  file.managed:',
      '    - mdoe: 644',
      '    - template: mako',
      '    - mode: perhaps',
      '    - signature: salt://x.asc',
      '  {%- else %}',
      '  lvm:',
      '    - vg_present',
      '  {%- endif %}',
      '    - name: {{ name }}',
      '{% endfor %}',
    );
    expect(await check({ 'a.sls': text.replaceAll('\n', end) })).toMatchObject({
      code: 1,
      errors: ['a.sls:7 state', 'a.sls:11 renderer', 'a.sls:12 argument', 'a.sls:13 argument', 'a.sls:15 state'],
      warnings: ['a.sls:10 argument'],
    });
  });

  it('finds functions, filters, tests, tags and renderers, also in the templates of states', async () => {
    const { errors, unchecked } = await check({
      'a.sls': lines(
        "{% set a = salt['zfs.list']() %}",
        '{% set b = salt.zpool.list() | nofilter %}',
        "{% set c = salt['test.ping'](loud=True) %}",
        "{% set d = a | selectattr('x', 'notest') %}",
        "{% set e = salt[a ~ '.get']() %}",
        "{% import 'gone.jinja' as gone %}",
        "{% import_yaml './defaults.yaml' as defaults %}",
        '/etc/a:',
        '  file.managed:',
        '    - source: salt://a.conf',
        '    - template: jinja',
        '    - unless:',
        '      - fun: zfs.exists',
        'b:',
        '  module.run:',
        '    - zfs.create:',
        '      - name: x',
      ),
      'a.conf': lines('fine', '{% trans %}x{% endtrans %}'),
      'plain.conf': '{% not a template',
      'defaults.yaml': lines('a: 1', 'a: 2'),
      'b.sls': '#!mako|yaml\n',
    });
    expect(errors).toEqual([
      'a.conf:2 syntax',
      'a.sls:1 function',
      'a.sls:2 filter',
      'a.sls:2 function',
      'a.sls:3 argument',
      'a.sls:4 test',
      'a.sls:6 import',
      'a.sls:13 function',
      'a.sls:16 function',
      'b.sls:1 renderer',
      'defaults.yaml:2 syntax',
    ]);
    expect(unchecked).toContain('a.sls:5 function');
  });

  it('finds syntax errors, and goes on to the next state', async () => {
    const { errors } = await check({
      'indent.sls': lines('{{ a }}:', '  cmd.run:', '    - name: {{ b }}', '{% if c %}', '   - cwd: /', '{% endif %}'),
      'jinja.sls': lines('a:', NOP, '{% if a %}'),
      'latin.sls': Buffer.from('a:\n# caf\xe9\n', 'latin1'),
      'shape.sls': lines('a:', '  pkg.installed:'),
      'yaml.sls': lines('{% if a %}', 'a:', '  cmd.run:', '    - name: a: b', '{% endif %}', 'b:', '  zfs.present: []'),
    });
    expect(errors).toEqual([
      'indent.sls:5 syntax',
      'jinja.sls:3 syntax',
      'latin.sls:2 syntax',
      'shape.sls:1 syntax',
      'yaml.sls:4 syntax',
      'yaml.sls:7 state',
    ]);
  });

  it('raises no alarm over what only a render can settle', async () => {
    const found = await check({
      'empty.sls': '',
      'comment.sls': '# nothing\n',
      'app/pkg.sls': lines('{% for u in pillar.users %}', 'user-{{ u }}:', NOP, '{% endfor %}'),
      'app/init.sls': lines(
        "{%- set root = tpldir.split('/')[0] %}",
        'include:',
        '  - {{ root }}.pkg',
        '  - .pkg',
        "{% if 'zfs.list' in salt %}{% do salt['zfs.list']() %}{% endif %}",
        '{% if pillar.a %}',
        'same:',
        NOP,
        '{% endif %}{% if not pillar.a %}',
        'same:',
        '  cmd.run:',
        '    {{- arguments() }}',
        '{% endif %}',
        'other:',
        '  service.{{ pillar.how }}:',
        '    - require: {{ pillar.needs | json }}',
        '    - watch:',
        '      - test: user-ann',
        '      - sls: app.pkg',
      ),
      'stray.sls': '/etc/app: {file.managed: [source: salt://app.conf, template: jinja, for_the_template: 1]}',
      'app.conf': '{{ for_the_template }}',
      'reactor.sls': lines('a:', '  local.state.apply:', '    - tgt: x'),
    });
    expect(found).toMatchObject({ code: 0, errors: [], warnings: [] });
    expect(found.unchecked).toEqual(expect.arrayContaining(['app/init.sls:12 state', 'app/init.sls:18 requisite']));
  });

  it('only warns of what is meant for another system or another version of Salt', async () => {
    const files = {
      'a.sls': lines(
        'a:',
        "{% if grains.os == 'Windows' %}",
        '  chocolatey.installed',
        "{% elif grains['saltversioninfo'] < [2015] %}",
        '  git.config',
        '{% endif %}',
      ),
    };
    expect(await check(files)).toMatchObject({ code: 1, errors: [], warnings: ['a.sls:3 state', 'a.sls:5 state'] });
    expect(await check(files, (root) => [root, '--errors-only'])).toMatchObject({ code: 0, warnings: [] });
  });

  it('finds requisites, extensions, includes and top entries that name nothing', async () => {
    const { errors } = await check({
      'top.sls': lines('base:', "  '*':", '    - match: glob', '    - a', '    - gone'),
      'b.sls': lines('b:', '  pkg.installed:', '    - name: vim'),
      'a.sls': lines(
        'include:',
        '  - b',
        '  - .c',
        'extend:',
        '  nobody:',
        '    pkg: []',
        'a:',
        '  test.nop:',
        '    - require:',
        '      - pkg: vim',
        '      - file: vim',
        '      - sls: c',
        '      - b',
      ),
    });
    expect(errors).toEqual([
      'a.sls:3 include',
      'a.sls:5 requisite',
      'a.sls:11 requisite',
      'a.sls:12 requisite',
      'top.sls:5 top',
    ]);
  });

  it("knows the tree's own modules and checks their imports, without running anything", async () => {
    const files = {
      '_modules/shop_v2.py': lines(
        '"""',
        'import salt.in_a_docstring',
        '"""',
        'import salt.utils.files, salt.loader',
        'from salt.exceptions import (CommandExecutionError,',
        '    NoSuchError)',
        'try:',
        '    import salt.minion',
        'except ImportError:',
        '    pass',
        '__virtualname__ = "shop"',
        '__func_alias__ = {"list_": "list"}',
        'open("ROOT/ran", "w")',
        'def list_():',
        '    return __salt__["zfs.list"](), salt.utils.files.fopen, salt.utils.network.ip_addrs()',
      ),
      '_states/mark.ts':
        "require('fs').writeFileSync('ROOT/ran', '');\nexport default defineState({ name: 'mark.set' });\n",
      '_renderers/mail.py': '',
      'a.sls': lines(
        "{% do salt['cmd.run']('touch ROOT/ran'), salt['shop.list']() %}",
        "{% do salt['shop.gone']() %}",
        'a:',
        '  mark.set',
      ),
      'b.sls': lines('#!py', 'import salt.loader', 'open("ROOT/ran", "w")'),
    };
    const { root, errors, warnings } = await check(files);
    expect(errors).toEqual([
      '_modules/shop_v2.py:4 import',
      '_modules/shop_v2.py:5 import',
      '_modules/shop_v2.py:15 import',
      '_modules/shop_v2.py:15 function',
      'a.sls:2 function',
      'b.sls:2 import',
    ]);
    expect(warnings).toEqual(['_modules/shop_v2.py:8 import', '_renderers/mail.py:1 module']);
    expect(readdirSync(root).sort()).toEqual(['_modules', '_renderers', '_states', 'a.sls', 'b.sls']);
  });

  it('reads both configurations with their includes, and the trees that they name', async () => {
    const { root, errors, warnings } = await check(
      {
        'etc/master': lines(
          'root_dir: ROOT/var',
          'file_roots: {base: [ROOT/salt], dev: [ROOT/dev]}',
          'pillar_roots: {base: [ROOT/pillar]}',
        ),
        'etc/master.d/more.conf': lines(
          'worker_threads: 5',
          'ext_pillar:',
          '  - cmd_json: touch ROOT/var',
          '  - consul: {}',
          'job_cache: False',
          'order_masters: False',
          'osenv: {driver: env}',
          'sharedsecret: sdb://osenv/NO_SUCH_VARIABLE',
          'proxy_password: sdb://vault/proxy',
        ),
        'etc/minion': lines('root_dir: ROOT/var', 'my_own_key: 1', 'mastre: salt', 'sudo_user: ada'),
        'salt/top.sls': lines('dev:', "  '*': [a]", 'base:', "  '*': [a]"),
        'dev/a.sls': '',
        'pillar/top.sls': lines('base:', "  '*': [p, gone]", "  'x': [gone, ignore_missing: True]"),
        'pillar/p.sls': lines('key: {{ 1 | nofilter }}', 'include:', '  - q: {key: x}'),
      },
      (folder) => ['-c', join(folder, 'etc')],
    );
    expect(errors).toEqual([
      'etc/master.d/more.conf:4 config',
      'etc/master.d/more.conf:5 config',
      'etc/master.d/more.conf:9 config',
      'etc/minion:4 config',
      'pillar/p.sls:1 filter',
      'pillar/p.sls:3 include',
      'pillar/top.sls:2 top',
      'salt/top.sls:4 top',
    ]);
    expect(warnings).toEqual([
      'etc/master.d/more.conf:1 config',
      'etc/master.d/more.conf:8 config',
      'etc/minion:3 config',
    ]);
    expect(existsSync(join(root, 'var'))).toBe(false);
  });

  it('finds the sdb drivers that cannot run, and wrong arguments of a pillar source', async () => {
    const { errors, warnings } = await check(
      {
        'etc/master': lines(
          'file_roots: {base: [ROOT/salt]}',
          'pillar_roots: {base: [ROOT/pillar]}',
          'ext_pillar:',
          '  - stack: ROOT/stack.cfg',
          '  - file_tree: {root: ROOT}',
          'notes: {driver: notes}',
          'kv: {driver: consul}',
        ),
        'etc/minion': lines('safe: {driver: vault}', 'docker: {driver: overlay2}'),
        'salt/_sdb/notes.py': 'def get(key, profile=None): pass',
        'pillar/p.sls': lines('kv:', '  driver: etcd'),
      },
      (folder) => ['-c', join(folder, 'etc')],
    );
    expect(errors).toEqual(['etc/master:5 plugin', 'etc/master:7 plugin', 'etc/minion:1 plugin']);
    expect(warnings).toEqual(['etc/minion:2 plugin', 'pillar/p.sls:2 plugin']);
  });

  it('finds every beacon, returner, engine and pillar source that cannot run', async () => {
    const { errors, warnings } = await check(
      {
        'etc/master': lines(
          'root_dir: ROOT/var',
          'file_roots: {base: [ROOT/salt]}',
          'pillar_roots: {base: [ROOT/pillar]}',
          'event_return: [rawfile_json, book]',
          'engines_dirs: [ROOT/engines]',
          'engines:',
          '  - reactor',
          '  - placed: {}',
          '  - gone: {}',
          '  - script: {cmd: x, output: xml}',
          '  - slack: {}',
          'reactor: [a/b: [ROOT/reactor/*.sls]]',
          'schedule: {a: {function: test.arg, days: 1, returner: gone}}',
          'ext_pillar:',
          '  - inventory: {}',
          '  - gone: {}',
          'rawfile_json.filename: x',
          'audit.book.page: 1',
        ),
        'etc/minion': lines('root_dir: ROOT/var', 'return: book,syslog', 'schedule_returner: gone'),
        'etc/minion.d/b.conf': lines(
          'beacons:',
          '  spool: []',
          '  gone: []',
          '  memusage: []',
          '  off: [enabled: False]',
        ),
        'engines/placed.py': lines('import salt.client', 'import salt.loader', 'def start(): pass'),
        'reactor/r.sls': lines(
          'a:',
          '  local.test.ping:',
          '    - tgt: x',
          '    - ret: gone',
          'b:',
          '  local.beacons.add: [tgt: x, arg: [gone]]',
        ),
        'salt/_returners/ledger.py': lines(
          'import salt.returners',
          '__virtualname__ = "book"',
          'def returner(ret): pass',
        ),
        'salt/_beacons/spool.ts': "export default defineBeacon({ name: 'spool', beacon: () => [] });",
        'salt/_beacons/idle.py': lines('import salt.utils.event', 'import salt.utils.network'),
        'salt/_pillar/inventory.py': 'def ext_pillar(minion_id, pillar): pass',
        'salt/a.sls': lines(
          'spool: beacon.present',
          'wtmp: beacon.present',
          'b: {beacon.present: [beacon_module: idle]}',
          'c: {schedule.present: [function: test.ping, days: 1, returner: [book, mysql]]}',
          'd: {module.run: [schedule.add: [x, returner: gone]]}',
          'e: {salt.state: [tgt: x, sls: a, ret: gone]}',
          '{{ pillar.x }}: beacon.present',
        ),
        'pillar/p.sls': lines('beacons:', '  load: []', '  btmp: []', 'schedule:', '  a:', '    returner: redis'),
      },
      (folder) => ['-c', join(folder, 'etc')],
    );
    expect(warnings).toEqual([]);
    expect(errors).toEqual([
      'engines/placed.py:2 import',
      ...[4, 9, 10].map((line) => `etc/master:${line} plugin`),
      'etc/master:11 config',
      ...[13, 16].map((line) => `etc/master:${line} plugin`),
      'etc/minion:3 plugin',
      ...[3, 4].map((line) => `etc/minion.d/b.conf:${line} plugin`),
      ...[3, 6].map((line) => `pillar/p.sls:${line} plugin`),
      ...[4, 6].map((line) => `reactor/r.sls:${line} plugin`),
      'salt/_beacons/idle.py:2 import',
      ...[2, 3, 4, 5, 6].map((line) => `salt/a.sls:${line} plugin`),
    ]);
  });

  it('reads templates, top files and imports of salt.modules as a run would', async () => {
    const found = await check({
      'a.sls': lines('/a:', '  file.recurse: [source: "salt://f", template: jinja]', '  require: [pkg: gone]'),
      'f/wheel': Buffer.from([0x50, 0x4b, 0, 0xff, 0x7b, 0x25]),
      'f/wide': Buffer.from('\ufeff{{ salt.no.such() }}', 'utf16le'),
      'other_top.sls': lines('base:', '  "*": [a, gone]'),
      '_grains/g.py': lines('import salt.modules.cmdmod', 'salt.modules.cmdmod._run_quiet', 'salt.modules.file.nope'),
    });
    expect(found.errors).toEqual(['_grains/g.py:3 function', 'f/wide:1 function', 'other_top.sls:2 top']);
    expect(found.warnings).toEqual(['a.sls:2 argument']);
  });

  it("passes over a formula's tests, and says so", async () => {
    const found = await check({
      FORMULA: 'top_level_dir: vim\n',
      'vim/init.sls': 'a: zfs.present\n',
      'test/pillar.sls': 'a: {b: 1}\n',
    });
    expect(found).toMatchObject({ errors: ['vim/init.sls:1 state'], unchecked: ['test:1 state'] });
  });

  it('reports a configuration that cannot be loaded', async () => {
    const found = await check({ master: lines('# ports', 'ret_port: many') }, (root) => ['-c', root]);
    expect(found).toMatchObject({ code: 1, errors: ['master:2 config'], unchecked: ['master:1 config'] });
  });

  it("prints a line for each finding, with the tree's text made harmless", async () => {
    const root = folderWith({ 'a.sls': lines('a:', '  "zfs.\\e[2J": []', 'b:', '  pkg.{{ how }}: []') });
    const { stdout } = await run(root, '--verbose');
    expect(stdout).toContain(`${root}/a.sls:2: error: the state function zfs.`);
    expect(stdout).toContain(`${root}/a.sls:4: not checked: the state function pkg.{{ ... }}, whose name is computed`);
    expect(stdout).toContain('1 error and 0 warnings in 1 file.');
    expect(stdout).not.toContain('\x1b');
  });

  it('does not call an empty folder clean, and refuses bad usage', async () => {
    const root = folderWith({});
    expect(await run(root)).toMatchObject({ code: 1, stdout: expect.stringContaining('no files to check') });
    for (const args of [[join(root, 'gone')], ['-c', root], ['--out', 'xml', root]])
      expect((await run(...args)).code).toBe(64);
  });
});
