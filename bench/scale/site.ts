import assert from 'node:assert/strict';
import { type Client, connect, type JobRequest, type Value } from '../../packages/client/src/public.ts';
import { Fleet } from '../../test/support/fleet.ts';
import { seconds, until } from './measure.ts';

const PILLAR = {
  'pillar/top.sls': "base:\n  '*':\n    - common\n",
  'pillar/common.sls': [
    'owner: {{ grains.id }}',
    'users:',
    '{% for n in range(10) %}',
    '  user{{ n }}: {uid: {{ 2000 + n }}, group: {{ grains.swarm_group }}}',
    '{% endfor %}',
  ].join('\n'),
};

export interface Running {
  readonly pid: number;
  stop(): Promise<unknown>;
}

export interface Swarm extends Running {
  readonly stdout: string;
}

/** Asking the master again and again would add to the load that is being measured. */
export function untilConnected(swarm: Swarm, size: number): Promise<void> {
  return until('all are connected', () => swarm.stdout.includes(`${size} of ${size} connected`));
}

export function swarmIds(size: number): string[] {
  return Array.from({ length: size }, (_, index) => `swarm-${index + 1}`);
}

/** The seconds until every return is stored and read back. Fails unless exactly `ids` gave the right one. */
export async function timeJob(
  client: Client,
  request: JobRequest,
  ids: readonly string[],
  isRight: (value: Value | undefined, id: string) => boolean = (value) => value === true,
): Promise<number> {
  const startedAt = performance.now();
  const { outcomes } = await client.run(request);
  const elapsed = (performance.now() - startedAt) / 1000;
  assert.equal(outcomes.size, ids.length);
  for (const id of ids) {
    const { outcome, result } = outcomes.get(id) ?? {};
    assert(outcome === 'returned' && isRight(result?.return, id), `${id}: ${outcome}, ${result?.return}`);
  }
  return elapsed;
}

export const PING_ALL: JobRequest = { tgt: '*', calls: [{ fun: 'test.ping' }], timeout: 60 };

/** How often the master has called any minion lost, by its own history. */
export async function countLosses(client: Client): Promise<number> {
  const { result } = await client.runner({ fun: 'manage.history', kwarg: { limit: 200 } });
  assert(result?.return instanceof Map && result.return.size > 0);
  const changes = [...result.return.values()].flat() as Map<Value, Value>[];
  return changes.filter((change) => change.get('change') === 'lost').length;
}

/** A master with default settings and a templated pillar, and a swarm, through the installed commands. */
export class Site {
  readonly fleet = new Fleet();

  async configure(settings: object = {}): Promise<void> {
    for (const [name, text] of Object.entries(PILLAR)) this.fleet.write(name, text);
    await this.fleet.configure({ presence_events: true, ...settings });
  }

  async startMaster(): Promise<Running & { client: Client }> {
    const { pid, stop } = this.fleet.launch('salt-master');
    let client: Client | undefined;
    const isUp = async (): Promise<boolean> => {
      client = await connect({ configDir: this.fleet.configDir }).catch(() => undefined);
      return client !== undefined;
    };
    await until('the master listens', isUp, 20);
    assert(client && pid !== undefined);
    return { pid, stop, client };
  }

  startSwarm(size: number, ports: readonly number[] = [this.fleet.ports.ret_port]): Swarm {
    const masters = ports.map((port) => `127.0.0.1:${port}`).join(',');
    const folder = this.fleet.path('swarm');
    return this.fleet.launch('muster', ['swarm', '--master', masters, '--minions', String(size), '--dir', folder]);
  }

  /** The seconds of a whole command, whose JSON output must be `expected`. */
  async timeCommand(expected: unknown, command: string, ...args: string[]): Promise<number> {
    let output = { stdout: '', stderr: '' };
    const elapsed = await seconds(async () => {
      output = await this.fleet.run(command, '--out=json', ...args);
    });
    assert.deepEqual(JSON.parse(output.stdout), expected, output.stderr);
    return elapsed;
  }
}
