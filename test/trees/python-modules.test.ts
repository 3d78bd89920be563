import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { Fleet, startFleet, waitFor } from '../support/fleet.ts';
import { isAlive, signalProcess } from '../support/signals.ts';

const PYTHON = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();

/** A minion without a master, whose `python3` notes each start. */
function masterless(files, onFinished, settings = {}) {
  const fleet = new Fleet();
  onFinished(() => fleet.close());
  const trees = { file_roots: { base: [fleet.path('salt')] }, pillar_roots: { base: [fleet.path('pillar')] } };
  const own = { id: 'solo', root_dir: fleet.root, file_client: 'local', enable_fqdns_grains: false };
  fleet.write('etc/minion', JSON.stringify({ ...own, ...trees, ...settings }));
  for (const [name, text] of Object.entries(files)) fleet.write(name, text.replaceAll('@T@', fleet.root));
  fleet.write('bin/python3', `#!/bin/sh\necho $$ >>${fleet.path('starts')}\nexec ${PYTHON} "$@"\n`);
  chmodSync(fleet.path('bin/python3'), 0o755);
  const env = { PATH: `${fleet.path('bin')}:${process.env.PATH}` };
  const call = async (...args) => {
    fleet.write('starts', '');
    const { code, stdout, stderr } = await fleet.launch('salt-call', ['--retcode-passthrough', '--out=json', ...args], {
      env,
    }).done;
    const pids = readFileSync(fleet.path('starts'), 'utf8').split('\n').filter(Boolean).map(Number);
    return {
      code,
      pids,
      said: stdout + stderr,
      returned: stdout.startsWith('{') ? JSON.parse(stdout).local : undefined,
    };
  };
  return { fleet, call };
}

async function synced(files, onFinished, settings = {}) {
  const minion = masterless(files, onFinished, settings);
  await minion.call('saltutil.sync_all');
  return minion;
}

const byId = (results) => Object.fromEntries(Object.values(results).map((state) => [state.__id__, state]));
const hasEnded = (pid) =>
  waitFor(
    () => !isAlive(pid),
    () => `python3 (${pid}) is still running`,
  );

const SHOP = `
import logging, os, subprocess, threading
from os.path import join
import helper
from salt.exceptions import CommandExecutionError
from salt.utils.decorators import depends

__virtualname__ = "shop"
__func_alias__ = {"list_": "list"}
log = logging.getLogger(__name__)

def __virtual__():
    return __virtualname__

def __init__(opts):
    __context__["opened_by"] = opts["id"]

def list_(first, second=2):
    """Lists the stock."""
    return [first, second, __context__["opened_by"], __pillar__["colour"], __grains__["id"]]

def noisy():
    print('{"id": 1, "value": "forged"}')
    subprocess.run("echo out; echo err >&2; echo more >&3", shell=True, close_fds=False)
    log.warning("low on %s", "tea")
    return "intact"

def values():
    sent = [2**80, -2**80, 1.0, -0.0, 1e300, 0.1, float("inf"), b"\\xff\\0", (1, (2,)), None, True, "\\u2028\\n\\U0001f375",
            {443: 1, None: 2, (1, 2): 3, 1.5: 4, "80": 5}]
    back = __salt__["test.arg"](*sent)["args"]
    return [repr(each) for each, other in zip(sent, back) if repr(each) != repr(other)] + [len(back)]

def nested(depth):
    template = "{{ salt['shop.nested'](%d) + 1 }}" % (depth - 1)
    return int(__salt__["slsutil.renderer"](string=template, default_renderer="jinja")) if depth else 0

def threads():
    found = {}
    def work(word):
        found[word] = __salt__["test.echo"](word)
    workers = [threading.Thread(target=work, args=(word,)) for word in "abcd"]
    [each.start() for each in workers]
    [each.join() for each in workers]
    return found

def reach():
    try:
        __salt__["file.read"]("@T@/absent")
    except CommandExecutionError as error:
        caught = "absent" in str(error)
    return [caught, "cmd.run" in __salt__, "no.such" in __salt__, helper.double(2), __utils__["helper.double"](3),
            __salt__["kit.part"]()]

def refuse():
    __context__["retcode"] = 3
    return "refused"

def fun(**kwargs):
    return kwargs["__pub_fun"]

@depends("absent_library")
def optional():
    return True
`;

const SHOP_TREE = {
  'salt/_modules/shop_linux.py': SHOP,
  'salt/_modules/kit/__init__.py': 'from .parts import NAME\ndef part():\n    return NAME\n',
  'salt/_modules/kit/parts.py': 'NAME = "bolt"\n',
  'salt/_utils/helper.py': 'def double(n):\n    return 2 * n\n',
  'pillar/top.sls': 'base: {"*": [common]}',
  'pillar/common.sls': 'colour: red',
};

const FAULTY = `
import os, signal, sys, time
def throws():
    return {}["key"]
def exits():
    sys.exit(4)
def dies():
    os.kill(os.getpid(), signal.SIGKILL)
def opaque():
    return object()
def hangs(path):
    with open(path, "w") as file:
        file.write(str(os.getpid()))
    time.sleep(600)
def pid():
    return os.getpid()
`;

const NOTE = `
import os
def present(name, text, runas=None):
    ret = {"name": name, "result": True, "changes": {}, "comment": [__env__, __low__["__id__"]]}
    if not os.path.exists(name):
        ret["changes"] = {"text": text}
        if __opts__["test"]:
            return dict(ret, result=None)
        with open(name, "w") as file:
            file.write(text)
    return ret
def unsure(name, **kwargs):
    return {"name": name, "result": None, "changes": {}, "comment": " ".join(sorted(kwargs))}
def sure(name):
    return {"name": name, "result": True, "changes": {"seen": 1}, "comment": ""}
def wrapped(name):
    return __states__["file.managed"](name, contents="inner")
def shapeless(name):
    return True
def mod_watch(name, sfun):
    return {"name": name, "result": True, "changes": {"heard": sfun}, "comment": ""}
`;

describe.concurrent('Python execution modules', () => {
  test('have the names and the globals that Salt gives them', async ({ expect, onTestFinished }) => {
    const { call } = await synced(SHOP_TREE, onTestFinished);
    expect((await call('sys.list_functions', 'shop')).returned).toEqual(
      ['fun', 'list', 'nested', 'noisy', 'reach', 'refuse', 'threads', 'values'].map((name) => `shop.${name}`),
    );
    expect((await call('sys.doc', 'shop.list')).said).toContain('Lists the stock.');
    expect((await call('shop.list', 'a', 'second=5')).returned).toEqual(['a', 5, 'solo', 'red', 'solo']);
    expect((await call('shop.reach')).returned).toEqual([true, true, false, 4, 6, 'bolt']);
    expect((await call('shop.fun')).returned).toBe('shop.fun');
    expect(await call('shop.refuse')).toMatchObject({ code: 3, returned: 'refused' });
    expect((await call('shop.list')).said).toContain("missing a required argument: 'first'");
  });

  test('exchange any value, whatever they print, in one process that ends with the job', async ({
    expect,
    onTestFinished,
  }) => {
    const { call } = await synced(SHOP_TREE, onTestFinished);
    expect((await call('shop.values')).returned).toEqual([13]);
    expect(await call('shop.noisy')).toMatchObject({ returned: 'intact', said: expect.stringContaining('low on tea') });
    expect((await call('shop.threads')).returned).toEqual({ a: 'a', b: 'b', c: 'c', d: 'd' });
    const { returned, pids } = await call('shop.nested', '5');
    expect([returned, pids.length]).toEqual([5, 1]);
    await hasEnded(pids[0]);
  });

  test('do not start Python for a job that uses none', async ({ expect, onTestFinished }) => {
    const tree = { ...SHOP_TREE, 'salt/top.sls': 'base: {"*": [plain]}', 'salt/plain.sls': 'a: test.nop' };
    const { call } = await synced(tree, onTestFinished);
    for (const fun of ['test.ping', 'sys.doc', 'state.apply'])
      expect(await call(fun)).toMatchObject({ code: 0, pids: [] });
  });

  test('fail one at a time when they cannot be loaded', async ({ expect, onTestFinished }) => {
    const reasons = {
      imports: ['import salt.cloud', "No module named 'salt.cloud'"],
      declines: ['def __virtual__():\n    return False, "no tea"', 'no tea'],
      garbled: ['def (', 'garbled.py, line 1'],
      quits: ['import os\nos._exit(7)', 'python3 exited with status 7'],
      sleeps: ['import time\ntime.sleep(600)', 'custom_module_timeout'],
    };
    const files = Object.entries(reasons).map(([name, [text]]) => [
      `salt/_modules/${name}.py`,
      `${text}\ndef f(): pass\n`,
    ]);
    const tree = { ...Object.fromEntries(files), 'salt/_modules/works.py': 'def f():\n    return 1\n' };
    const { call } = await synced(tree, onTestFinished, { custom_module_timeout: 8 });
    expect((await call('works.f')).returned).toBe(1);
    for (const [name, [, reason]] of Object.entries(reasons)) expect((await call(`${name}.f`)).said).toContain(reason);
  });

  test('say how a call failed', async ({ expect, onTestFinished }) => {
    const { fleet, call } = await synced({ 'salt/_modules/faulty.py': FAULTY }, onTestFinished);
    const failure = (pattern) => ({ code: 1, said: expect.stringMatching(pattern) });
    expect(await call('faulty.throws')).toMatchObject(failure(/KeyError: 'key' \(.*faulty\.py, line 4\)/));
    expect(await call('faulty.exits')).toMatchObject(failure(/exit\(4\)/));
    expect(await call('faulty.dies')).toMatchObject(failure(/python3 was killed by SIGKILL/));
    expect(await call('faulty.opaque')).toMatchObject(failure(/type object cannot be passed/));
    fleet.write('bin/python3', '#!/no/such/interpreter\n');
    expect(await call('faulty.pid')).toMatchObject(failure(/python3 could not be started/));
  });

  test('can use the common parts of salt.utils', async ({ expect, onTestFinished }) => {
    const module = `
import salt.utils
from salt.exceptions import InvalidKeyError, SaltCloudConfigError, SaltCloudException, SaltException, SaltRenderError
from salt.ext import six
from salt.ext.six.moves.urllib.parse import urlparse
from salt.utils.versions import LooseVersion, Version
def wrong():
    u = salt.utils
    with u.files.fopen("@T@/note", "w") as file:
        file.write("\\u00e9")
    count = u.decorators.memoize(lambda items, seen=[]: seen.append(1) or len(seen))
    pairs = [
        (u.fopen("@T@/note", "rb").read(), b"\\xc3\\xa9"),
        (u.path.which_bin(["no-such-program", "sh"]), u.which("sh")),
        (u.path.join("/a", "/b"), "/a/b"),
        ((u.platform.is_linux(), u.is_windows()), (True, False)),
        (u.json.dumps(["\\u00e9"]), '["\\u00e9"]'),
        (u.yaml.safe_load(u.yaml.safe_dump({"a": [1]}, default_flow_style=False)), {"a": [1]}),
        (u.dictupdate.merge({"a": {"b": [1]}}, {"a": {"b": [2], "c": 3}}, merge_lists=True), {"a": {"b": [1, 2], "c": 3}}),
        (u.data.traverse_dict_and_list({"a": [{"b": [5, 6]}]}, "a:b:1"), 6),
        (u.data.decode({b"a": (b"b",)}), {"a": ["b"]}),
        (u.data.compare_dicts({"a": 1}, {"a": 1, "b": 2}), {"b": {"old": "", "new": 2}}),
        (u.args.clean_kwargs(a=1, __pub_jid=2), {"a": 1}),
        (u.versions.compare("1.10", ">", "1.9"), True),
        ((LooseVersion("1.10") > "1.9", Version("1.0rc1") < Version("1") == Version("1.0.0")), (True, True)),
        ((count([1]), count([1]), count([2])), (1, 1, 2)),
        ((list(six.iteritems({1: 2})), urlparse("http://a/b").path), ([(1, 2)], "/b")),
        (__utils__["stringutils.to_str"](b"a"), "a"),
        ((SaltCloudConfigError.__bases__, SaltCloudConfigError("no").message), ((SaltCloudException,), "no")),
        (InvalidKeyError.__bases__, (SaltException, ValueError)),
        (SaltRenderError("no", line_num=2).line_num, 2),
    ]
    return [repr(pair) for pair in pairs if pair[0] != pair[1]]
`;
    const { call } = await synced({ 'salt/_modules/library.py': module }, onTestFinished);
    expect(await call('library.wrong')).toMatchObject({ code: 0, returned: [] });
  });

  test('the example works', async ({ expect, onTestFinished }) => {
    const example = readFileSync(new URL('../../examples/salt/_modules/capacity.py', import.meta.url), 'utf8');
    const grains = { num_cpus: 4, mem_total: 3072 };
    const { call } = await synced({ 'salt/_modules/capacity.py': example }, onTestFinished, { grains });
    expect((await call('capacity.workers')).returned).toEqual({ workers: 8, limited_by: 'cores' });
    expect((await call('capacity.workers', 'megabytes_each=1024')).returned).toEqual({
      workers: 3,
      limited_by: 'memory',
    });
  });
});

describe.concurrent('other Python', () => {
  test('states rehearse, act, react and call other states', async ({ expect, onTestFinished }) => {
    const sls = `
first: {note.present: [name: "@T@/a", text: one]}
again: {note.present: [name: "@T@/etc", text: two, watch: [first]]}
unsure: {note.unsure: [extra: 1, require: [first]]}
wrapped: {note.wrapped: [name: "@T@/b"]}
sure: note.sure
shapeless: note.shapeless
lacking: note.present
surplus: {note.wrapped: [colour: red]}
`;
    const tree = { 'salt/_states/note.py': NOTE, 'salt/notes.sls': sls, 'salt/top.sls': 'base: {"*": [notes]}' };
    const { fleet, call } = masterless(tree, onTestFinished);
    const dry = await call('state.apply', 'test=True');
    expect(dry.pids).toHaveLength(1);
    expect(byId(dry.returned)).toMatchObject({
      first: { result: null, changes: { text: 'one' } },
      unsure: { result: null, comment: 'extra' },
      sure: { result: true, changes: { seen: 1 } },
      wrapped: { result: null },
    });
    expect([existsSync(fleet.path('a')), existsSync(fleet.path('b'))]).toEqual([false, false]);
    expect(byId((await call('state.apply')).returned)).toMatchObject({
      first: { result: true, changes: { text: 'one' }, comment: 'base\nfirst' },
      again: { result: true, changes: { heard: 'present' } },
      unsure: { result: null },
      wrapped: { result: true },
      shapeless: { result: false, comment: expect.stringContaining('must return a dict') },
      lacking: { result: false, comment: expect.stringContaining('needs the argument text') },
      surplus: { result: false, comment: expect.stringContaining('does not take colour') },
    });
    expect(['a', 'b'].map((name) => readFileSync(fleet.path(name), 'utf8'))).toEqual(['one', 'inner\n']);
  });

  test('states follow the umask, environment and grains of the run, also in parallel', async ({
    expect,
    onTestFinished,
  }) => {
    const module = `
import os
def seen(name):
    mask = os.umask(0)
    os.umask(mask)
    facts = [__salt__["cmd.run"]("echo " + name), "%03o" % mask, os.environ.get("TEA", "-"), __grains__.get("cup", "-")]
    return {"name": name, "result": True, "changes": {}, "comment": " ".join(facts)}
`;
    const sls = `
before: {facts.seen: [umask: "077"]}
TEA: {environ.setenv: [value: green]}
cup: {grains.present: [value: full]}
after: {facts.seen: [umask: "027"]}
{% for n in range(4) %}
p{{ n }}: {facts.seen: [parallel: true]}
{% endfor %}
`;
    const { call } = await synced({ 'salt/_states/facts.py': module, 'salt/facts.sls': sls }, onTestFinished);
    const results = byId((await call('state.apply', 'facts')).returned);
    expect([results.before.comment, results.after.comment]).toEqual(['before 077 - -', 'after 027 green full']);
    for (const id of ['p0', 'p1', 'p2', 'p3'])
      expect(results[id].comment).toMatch(new RegExp(`^${id} \\d+ green full$`));
  });

  test('grains functions may see the core grains, and fail alone', async ({ expect, onTestFinished }) => {
    const module = `
def broken():
    raise OSError("no rack")
def plain():
    return {"rack": 7}
def seeing(grains):
    return {"shouted": grains["kernel"].upper()}
`;
    const { call } = await synced({ 'salt/_grains/site.py': module }, onTestFinished);
    expect((await call('grains.item', 'rack', 'shouted')).returned).toEqual({ rack: 7, shouted: 'LINUX' });
  });

  test("module.run's old syntax gives a function the arguments that it names", async ({ expect, onTestFinished }) => {
    const tree = {
      'salt/_modules/own.py': 'def pair(name, port=0):\n    return [name, port]\n',
      'salt/a.sls': 'own.pair: {module.run: [m_name: web, port: 80]}',
    };
    const { call } = await synced(tree, onTestFinished);
    expect(Object.values((await call('state.apply', 'a')).returned)).toMatchObject([{ changes: { ret: ['web', 80] } }]);
  });

  test('imports of salt.modules give the built-in functions', async ({ expect, onTestFinished }) => {
    const grains = `import salt.modules.cmdmod
from salt.modules import file
def found():
    return {"said": salt.modules.cmdmod._run_quiet("echo hi"), "there": file.directory_exists("/")}
`;
    const tree = {
      'salt/_grains/site.py': grains,
      'salt/_modules/head.py':
        'from salt.modules.file import seek_read\ndef of(path):\n    return seek_read(path, 4, 0).decode()\n',
      'salt/_modules/lost.py': 'from salt.modules.file import no_such\ndef f():\n    pass\n',
      'salt/_modules/test.py': 'import salt.modules.test\ndef echo(text):\n    return salt.modules.test.echo(text)\n',
    };
    const { fleet, call } = await synced(tree, onTestFinished);
    expect((await call('grains.item', 'said', 'there')).returned).toEqual({ said: 'hi', there: true });
    expect((await call('head.of', fleet.path('salt/_modules/head.py'))).returned).toBe('from');
    expect((await call('lost.f')).said).toContain("cannot import name 'no_such'");
    expect((await call('test.echo', 'x')).said).toContain('Muster does not provide salt.modules.test.echo');
  });

  test('the py renderer gives states, pillar, top files and file contents', async ({ expect, onTestFinished }) => {
    const run = (expression) => `#!py\ndef run():\n    return ${expression}\n`;
    const managed = '{"source": "salt://body.py"}, {"template": "py"}, {"context": {"port": 80}}';
    const tree = {
      'pillar/top.sls': run('{"base": {"*": ["data"]}}'),
      'pillar/data.sls': run('{"owner": __grains__["id"]}'),
      'salt/top.sls': run('{saltenv: {grains["id"]: ["web"]}}'),
      'salt/web.sls': run(`{"@T@/" + __sls__: {"file.managed": [${managed}]}}`),
      'salt/body.py': run('"%s %s %s %s" % (context["port"], port, __pillar__["owner"], salt["test.echo"](__env__))'),
      'salt/bad.sls': run('1 / 0'),
    };
    const { fleet, call } = masterless(tree, onTestFinished);
    expect((await call('state.apply')).code).toBe(0);
    expect(readFileSync(fleet.path('web'), 'utf8')).toBe('80 80 solo base');
    expect((await call('state.apply', 'bad')).said).toContain('ZeroDivisionError: division by zero (bad.sls, line 3)');
  });

  test('runs on the master as runners and pillar, and leaves no process behind', async ({ expect, onTestFinished }) => {
    const files = {
      'salt/_runners/census.py': 'import os\ndef up():\n    return [__salt__["manage.up"](), os.getpid()]\n',
      'pillar/top.sls': 'base: {"*": [data]}',
      'pillar/data.sls': '#!py\nimport os\ndef run():\n    return {"pid": os.getpid()}\n',
    };
    const fleet = await startFleet({ files, minions: ['web'] }, onTestFinished);
    await fleet.runner('saltutil.sync_runners');
    const [up, pid] = await fleet.runner('census.up');
    expect(up).toEqual(['web']);
    await hasEnded(pid);
    const { pid: pillarPid } = (await fleet.job('web', 'pillar.items')).web.return;
    expect(pillarPid).toBeGreaterThan(0);
    await hasEnded(pillarPid);
  });

  test('a reactor file sees its event', async ({ expect, onTestFinished }) => {
    const reaction = '{"echo": {"local.test.echo": [{"tgt": data["who"]}, {"arg": [tag]}]}}';
    const files = { 'salt/react.sls': `#!py\ndef run():\n    return ${reaction}\n` };
    const master = { reactor: [{ 'shop/*': ['salt://react.sls'] }] };
    const fleet = await startFleet({ files, master, minions: ['web'] }, onTestFinished);
    await fleet.client.fireEvent('shop/opened', { who: 'web' });
    const returns = () => fleet.events.filter(({ tag }) => tag.endsWith('/ret/web')).map(({ data }) => data.return);
    await expect.poll(returns).toEqual(['shop/opened']);
  });

  test('a module that crashes or hangs leaves the minion present', async ({ expect, onTestFinished }) => {
    const fleet = await startFleet({ files: { 'salt/_modules/faulty.py': FAULTY }, minions: ['web'] }, onTestFinished);
    await fleet.job('web', 'saltutil.sync_modules');
    expect((await fleet.job('web', 'faulty.dies')).web).toMatchObject({
      retcode: 1,
      return: expect.stringContaining('SIGKILL'),
    });
    const jid = await fleet.publish('web', 'faulty.hangs', fleet.path('pid'));
    const pid = await waitFor(
      () => Number(readFileSync(fleet.path('pid'), 'utf8')),
      () => 'the call did not start',
    );
    expect((await fleet.job('web', 'faulty.pid')).web.retcode).toBe(0);
    expect(await fleet.runner('manage.present')).toEqual(['web']);
    // Only the job's own process, so that Python has to notice by itself.
    signalProcess((await fleet.job('web', 'saltutil.find_job', jid)).web.return.pid, 'SIGKILL');
    await hasEnded(pid);
    expect((await fleet.job('web', 'test.ping')).web.return).toBe(true);
  });
});
