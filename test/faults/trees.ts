import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { closeBox, naclKeyPair } from '../../packages/modules/src/nacl/boxes.ts';

/** Each line of each encrypted value has it, and no event may. */
export const SECRET_WORD = 'c0nfidential';
const LINES_PER_KEY = 25;
const USER_BYTES = 100;
const KB_PER_KEY = 12;
const SCHEDULE_SECONDS = 8;

/** The minions whose returns the reactor looks at: a victim and a witness. All of them would cost a render for each ping. */
export const CHAINED = '*[a-z]1';
/** With two minions, more returns follow from one event than a loop is allowed repeats. */
export const FIRST_STEPS = 7;

export function writeWhole(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

const digestOf = (text) => createHash('sha256').update(text).digest('hex');
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function privateKey(number) {
  const lines = times(LINES_PER_KEY, (line) => `${SECRET_WORD}${digestOf(`${number} ${line}`).slice(0, 52)}`);
  return ['-----BEGIN PRIVATE KEY-----', ...lines, '-----END PRIVATE KEY-----', ''].join('\n');
}

/** A scheduled run is known by its name in the journal, which it finds by the time at which its process started. */
const SCHEDULED_SCRIPT = [
  // Under libfaketime, a program in a pipeline sometimes fails to start.
  'unset LD_PRELOAD',
  'birth=$(sed "s/.*) //" /proc/$PPID/stat | cut -d" " -f20)',
  'id=$(grep -sal "/$birth$" "$JOURNAL"/*.pid | sed "s/pid$/job/" | xargs grep -sl MARKS.scheduled | grep -oE "[0-9]{20}")',
  'echo start $id >> "$MARKS.scheduled"',
  'echo end $id >> "$MARKS.scheduled"',
  'echo $id',
].join('; ');

function pillarFiles(pillarKb, load, keys, pk) {
  const box = (text) => closeBox(Buffer.from(text), { box_type: 'sealedbox', pk });
  const user = (n) => `  user${n}: {uid: ${10_000 + n}, home: /home/user${n}, login: ${digestOf(`${n}`).slice(0, 40)}}`;
  const schedule = {
    marked: { function: 'cmd.run', args: [SCHEDULED_SCRIPT], seconds: Math.ceil(SCHEDULE_SECONDS / load) },
  };
  return {
    'pillar/top.sls': "base:\n  '*': [users, keys, schedule, colours.{{ grains['id'] }}]\n",
    'pillar/users.sls': ['users:', ...times(Math.ceil((pillarKb * 1024) / USER_BYTES), user), ''].join('\n'),
    'pillar/keys.sls': ['#!yaml|nacl', 'keys:', ...keys.map((key) => `  - NACL[${box(key)}]`), ''].join('\n'),
    'pillar/schedule.sls': `#!json\n${JSON.stringify({ schedule })}`,
  };
}

/** The last state leaves its mark only if the file has every decrypted key, and the run's number. */
function stateFiles(keys) {
  const site = `
{% set number, path = pillar['number'], opts['root_dir'] ~ '/keys.pem' %}
start:
  cmd.run:
    - name: echo start {{ number }} >> "$MARKS"
keys:
  file.managed:
    - name: {{ path }}
    - source: salt://keys.pem
    - template: jinja
    - require: [start]
shown:
  cmd.run:
    - name: head -n 5 {{ path }}
    - require: [keys]
end:
  cmd.run:
    - name: >-
        [ "$(head -n 1 {{ path }})" = {{ number }} ] &&
        tail -n +2 {{ path }} | sha256sum | grep -q ${digestOf(keys.join(''))} &&
        echo end {{ number }} >> "$MARKS"
    - require: [shown]
`;
  return {
    'salt/top.sls': "base:\n  '*': [site]\n",
    'salt/site.sls': site,
    'salt/keys.pem': "{{ pillar['number'] }}\n{{ pillar['keys'] | join }}",
  };
}

const echo = (id, tgt, text) => `${id}:\n  local.test.echo:\n    - tgt: ${tgt}\n    - arg: ['${text}']\n`;

/** Each reaction carries a text that says what it reacts to. `expectedReactions` says the same without the reactor. */
const REACTORS = {
  'burst.sls': ['load/burst/*', echo('answer', "{{ data['id'] }}", '{{ tag }}')],
  'step1.sls': ['load/chain', times(FIRST_STEPS, (n) => echo(`step${n}`, `'${CHAINED}'`, 'first step')).join('')],
  'step2.sls': [
    `salt/job/*/ret/${CHAINED}`,
    `{% if data['return'] == 'first step' %}\n${echo('step2', "{{ data['id'] }}", '{{ tag }}')}{% endif %}\n`,
  ],
  'lost.sls': ['muster/presence/*/lost', echo('tell', "'*'", '{{ tag }}')],
  'tick.sls': ['load/tick', "answer:\n  runner.event.send:\n    - tag: 'load/tock'\n"],
};

/** Writes the states, the pillar and the reactors, and gives the master's settings for them. */
export function writeTrees(root, pillarKb, load) {
  const { sk, pk } = naclKeyPair();
  const keys = times(Math.ceil(pillarKb / KB_PER_KEY), privateKey);
  const files = { ...pillarFiles(pillarKb, load, keys, pk), ...stateFiles(keys) };
  for (const [name, text] of Object.entries(files)) writeWhole(join(root, name), text);
  for (const [name, [, text]] of Object.entries(REACTORS)) writeWhole(join(root, 'reactor', name), text);
  return {
    file_roots: { base: [join(root, 'salt')] },
    pillar_roots: { base: [join(root, 'pillar')] },
    'nacl.config': { sk },
    reactor: Object.entries(REACTORS).map(([name, [tag]]) => ({ [tag]: [join(root, 'reactor', name)] })),
    schedule: { tick: { function: 'event.send', args: ['load/tick'], seconds: 2 } },
  };
}
