import { equal, match } from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import type { Fleet } from '../../test/support/fleet.ts';
import { MINION, type Part, startPair, timed } from './measure.ts';

/** One state in a hundred starts a process. More would only hide the engine's growth behind the shell's start. */
const GROUP = 100;

/** Groups of a folder, its templated files and a command. Each is an SLS file that requires the one before. */
function writeTree(fleet: Fleet, states: number): void {
  const groups = Array.from({ length: states / GROUP }, (_, group) => `g${group}`);
  fleet.write('salt/site.conf', 'name = {{ name }}\nnumber = {{ number }}\n');
  fleet.write('salt/all.sls', `include: [${groups.join(', ')}]\n`);
  for (const [index, group] of groups.entries()) {
    const folder = fleet.path('out', group);
    fleet.write(
      `salt/${group}.sls`,
      `${folder}:
  file.directory:
    - require: [${index > 0 ? `sls: ${groups[index - 1]}` : ''}]
{% for number in range(${GROUP - 2}) %}
${folder}/{{ number }}.conf:
  file.managed:
    - source: salt://site.conf
    - template: jinja
    - context: {number: {{ number }}}
    - require:
      - file: ${folder}
{% endfor %}
${group}-command:
  cmd.run:
    - name: 'false'
    - unless: test -d ${folder}
`,
    );
    mkdirSync(folder, { recursive: true });
    for (let number = 0; number < GROUP - 2; number++) {
      fleet.write(`out/${group}/${number}.conf`, `name = ${folder}/${number}.conf\nnumber = ${number}\n`);
    }
  }
}

export const manyStates: Part = {
  size: 2000,
  unit: 'states',
  async measure(fleet, size) {
    writeTree(fleet, size);
    await fleet.configure();
    const local = fleet.configureMinion('local', { file_roots: { base: [fleet.path('salt')] } });
    const call = ['-c', local, '--local', 'state.apply', 'all'];
    const runs = [await timed(fleet, '`state.apply`, masterless', 'salt-call', call)];
    await startPair(fleet);
    runs.push(await timed(fleet, '`state.apply` through the master', 'salt', [MINION, 'state.apply', 'all']));
    for (const { stdout } of runs) {
      // Any change would be counted on this line.
      match(stdout.slice(-300), new RegExp(`^Succeeded: +${size}\nFailed: +0$`, 'm'));
      equal(stdout.match(/^ +Result: True$/gm)?.length, size);
    }
    return runs.map(({ figure }) => figure);
  },
};
