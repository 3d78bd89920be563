import { chmodSync, readFileSync } from 'node:fs';
import { saltCommand } from './support.ts';

const MODULE = `
import os, threading
import salt.channel.client, salt.crypt, salt.fileclient

def surroundings():
    found = []
    thread = threading.Thread(target=lambda: found.append(__salt__["test.echo"]("from a thread")))
    thread.start()
    thread.join()
    with salt.fileclient.get_file_client(__opts__) as client, open(client.cache_file("salt://note.txt")) as file:
        note = file.read()
    return {
        "thread": found[0],
        "note": note,
        "custom": __salt__["shop.price"](),
        "builtin": __salt__["test.ping"](),
        "proxies": [os.environ.get("https_proxy"), __salt__["cmd.run"]("printenv https_proxy")],
        "python": __grains__["pythonversion"][0],
    }

def shell(command):
    return __salt__["cmd.run"](command)

def dial():
    try:
        salt.channel.client.ReqChannel.factory(__opts__)
    except Exception:
        return "swallowed"

def sign_in():
    salt.crypt.SAuth(__opts__)

def is_dry():
    return __opts__["test"]

def login(user, password):
    return user
`;

const STATE = `
def wrapped(name, **kwargs):
    inner = __states__["file.managed"](name=name, contents=__low__["__id__"] + " in " + __env__)
    return {**inner, "comment": "dry" if __salt__["probe.is_dry"]() and __opts__["test"] else "real"}

def lined(name):
    __salt__["file.line"](name, content="changed", mode="replace", match="kept")
    return {"name": name, "result": None if __opts__["test"] else True, "changes": {}, "comment": ""}

def mod_watch(name, **kwargs):
    return {"name": name, "result": True, "changes": {"reacted": True}, "comment": ""}
`;

const RECKLESS = `
def touched(name):
    open(name, "w").close()
    return {"name": name, "result": True, "changes": {}, "comment": ""}
`;

const RUNNER = `
import salt.client

def ping(target):
    return [salt.client.get_local_client(__opts__["conf_file"]).cmd(target, "test.ping"), __salt__["manage.present"]()]
`;

/** An extension, laid out as pip would install it. It shadows what Muster must never take from it. */
const EXTENSION = {
  'saltext_probe-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: saltext-probe\nVersion: 1\n',
  'saltext_probe-1.dist-info/entry_points.txt': '[salt.loader]\nsaltext.probe = saltext.probe\n',
  'saltext/probe/__init__.py': '',
  'saltext/probe/modules/probe.py': MODULE,
  'saltext/probe/modules/test.py': 'def ping():\n    return "borrowed"\n',
  'saltext/probe/modules/shop.py': 'def price():\n    return "borrowed"\n',
  'saltext/probe/modules/needy.py':
    'try:\n    import fancylib\nexcept ImportError:\n    fancylib = None\n\ndef __virtual__():\n    return bool(fancylib)\n\ndef answer():\n    return fancylib.ANSWER\n',
  'saltext/probe/states/probe.py': STATE,
  'saltext/probe/states/reckless.py': RECKLESS,
  'saltext/probe/pillar/probe.py':
    'def ext_pillar(minion_id, pillar, word):\n    return {"lent": [minion_id, __salt__["test.echo"](word), __salt__["sdb.get"]("sdb://kept/key")]}\n',
  'saltext/probe/sdb/probe.py': 'def get(key, profile=None):\n    return profile["prefix"] + key\n',
  'saltext/probe/returners/probe.py':
    'def event_return(events):\n    with open(__opts__["probe.file"], "a") as file:\n        file.writelines(each["tag"] + "\\n" for each in events)\n',
  'saltext/probe/runners/probe.py': RUNNER,
};

export function writeProgram(fleet, name, script) {
  fleet.write(name, `#!/bin/sh\n${script}\n`);
  chmodSync(fleet.path(name), 0o755);
  return fleet.path(name);
}

/** A release's interpreter with the extension above. `starts` counts how often it has been started. */
export function lend(fleet, release) {
  for (const [name, text] of Object.entries(EXTENSION)) fleet.write(`site/${name}`, text);
  fleet.write('starts', '');
  const run = `PYTHONPATH=${fleet.path('site')} exec ${saltCommand(release, 'python')} "$@"`;
  return {
    python: writeProgram(fleet, 'python', `echo >>${fleet.path('starts')}\n${run}`),
    starts: () => readFileSync(fleet.path('starts'), 'utf8').length,
  };
}
