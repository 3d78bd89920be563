// Each call of rabbitmqctl starts an Erlang machine. So all users, virtual hosts, permissions, policies and parameters
// are read in one export, which the states of a run share. They are written by an import from standard input, which also
// keeps passwords out of the process list.
import { complaintOf, ExecutionError, observed, operand, type StartTool, tryQuery, tryTool } from '@muster/host';
import { type MinionRuntime, type NamedStep, type Observer, type Plan, withoutTool } from '@muster/runtime';
import { blocked } from '@muster/states';
import {
  dumpJson,
  type Infer,
  isList,
  messageOf,
  type Plain,
  parseJson,
  type Schema,
  str,
  t,
  toValue,
} from '@muster/values';

export const runas = t.text.optional().about("The user that runs RabbitMQ's tools.");

/** Before 3.9, the tags were one text with commas. */
const tags = t.custom('a list', (value) => (isList(value) ? value.map(str) : str(value).split(',').filter(Boolean)));

const definitions = t.record({
  users: t.list(
    t.record({ name: t.string, password_hash: t.string.default(''), hashing_algorithm: t.string.optional(), tags }),
  ),
  vhosts: t.list(t.record({ name: t.string })),
  permissions: t.list(
    t.record({ user: t.string, vhost: t.string, configure: t.string, write: t.string, read: t.string }),
  ),
  policies: t.list(
    t.record({
      vhost: t.string,
      name: t.string,
      pattern: t.string,
      'apply-to': t.string,
      definition: t.any,
      priority: t.int,
    }),
  ),
  parameters: t.list(t.record({ vhost: t.string, component: t.string, name: t.string, value: t.any })),
});

export type Definitions = Infer<typeof definitions>;

const names = t.list(t.string).default([]);
const cluster = t.record({ disk_nodes: t.list(t.string), ram_nodes: names });
const plugins = t.record({ plugins: t.list(t.record({ name: t.string, enabled: t.string })) });

/** The node does not run, which an earlier state may be about to change. */
class NoNodeError extends ExecutionError {}

const NO_NODE = /unable to perform an operation on node|requires the 'rabbit' app to be running/;
const PACKAGED_TOOL = '/usr/lib/rabbitmq/bin/rabbitmqctl';

type Program = 'rabbitmqctl' | 'rabbitmq-plugins';

export class Broker {
  constructor(
    private readonly runtime: Observer,
    private readonly user: string | undefined = runtime.runas,
  ) {}

  async #call(start: StartTool, program: Program, words: readonly string[], stdin?: string): Promise<string> {
    // For root, Debian's wrapper passes the arguments through a shell, which would expand a `$` in a name.
    const isRoot = (this.user ?? (process.geteuid?.() === 0 ? 'root' : '')) === 'root';
    const user =
      isRoot && program === 'rabbitmqctl' && this.runtime.host.exists(PACKAGED_TOOL) ? 'rabbitmq' : this.user;
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('RABBITMQ_')));
    const result = await start([program, ...words], { user, env, stdin });
    if (result.retcode === 0) return result.stdout.trimEnd();
    const complaint = complaintOf(result);
    const [, reason] = /^(?:Error: )?(.*?)(?: Please see .*)?$/m.exec(complaint) ?? [];
    if (NO_NODE.test(complaint)) throw new NoNodeError(`RabbitMQ cannot be asked: ${reason}`);
    throw new ExecutionError(`${program} ${words[0]} failed: ${complaint}`);
  }

  /** The output of a command that only reads. */
  ask(words: readonly string[], program: Program = 'rabbitmqctl'): Promise<string> {
    return this.#call((argv, options) => tryQuery(this.runtime, argv, options), program, words);
  }

  async read<T>(schema: Schema<T>, words: readonly string[], program: Program = 'rabbitmqctl'): Promise<T> {
    const output = await observed(this.runtime, `rabbitmq ${this.user} ${words}`, () =>
      this.ask([...words, '-q'], program),
    );
    try {
      return schema.read(parseJson(output));
    } catch (error) {
      throw new ExecutionError(`The answer of ${program} ${words[0]} cannot be read: ${messageOf(error)}`);
    }
  }

  definitions(): Promise<Definitions> {
    return this.read(definitions, ['export_definitions', '-', '--format', 'json']);
  }

  async nodes(): Promise<string[]> {
    const { disk_nodes, ram_nodes } = await this.read(cluster, ['cluster_status', '--formatter', 'json']);
    return [...disk_nodes, ...ram_nodes];
  }

  /** For each plugin: `enabled`, `not_enabled`, or `implicit` if another one needs it. */
  async plugins(): Promise<Map<string, string>> {
    const listed = await this.read(plugins, ['list', '--formatter', 'json'], 'rabbitmq-plugins');
    return new Map(listed.plugins.map(({ name, enabled }) => [name, enabled]));
  }

  /** `options` stand before the names, none of which can be taken for one. */
  run(
    acting: MinionRuntime,
    command: string,
    operands: readonly string[] = [],
    options: readonly string[] = [],
  ): Promise<string> {
    const words = [command, ...options, ...operands.map((each) => operand(each, 'name'))];
    const program = ['enable', 'disable'].includes(command) ? 'rabbitmq-plugins' : 'rabbitmqctl';
    return this.#call((argv, how) => tryTool(acting, argv, how), program, words);
  }

  /** A state's step that runs one command. */
  step(
    verb: string,
    changes: Plain,
    command: string,
    operands: readonly string[],
    options?: readonly string[],
  ): NamedStep {
    return { verb, changes, apply: async (acting) => void (await this.run(acting, command, operands, options)) };
  }

  /** Adds these definitions, or overwrites those of the same names. */
  async define(acting: MinionRuntime, given: Partial<Record<keyof Definitions, Plain[]>>): Promise<void> {
    const start: StartTool = (argv, options) => tryTool(acting, argv, options);
    await this.#call(start, 'rabbitmqctl', ['import_definitions', '-q'], `${dumpJson(toValue(given))}\n`);
  }

  /** The application is started again whether or not the node could join. */
  async join(acting: MinionRuntime, node: string, isRam: boolean): Promise<string> {
    await this.run(acting, 'stop_app');
    try {
      return await this.run(acting, 'join_cluster', [node], isRam ? ['--ram'] : []);
    } finally {
      await this.run(acting, 'start_app');
    }
  }
}

/** The plan of a state that needs the node. */
export async function withBroker(
  context: Observer,
  user: string | undefined,
  plan: (broker: Broker) => Promise<Plan>,
): Promise<Plan> {
  try {
    return withoutTool(context, 'rabbitmqctl') ?? (await plan(new Broker(context, user)));
  } catch (error) {
    if (error instanceof NoNodeError) return blocked(error.message);
    throw error;
  }
}

export function withoutVhost({ vhosts }: Definitions, wanted: readonly string[]): Plan | undefined {
  const missing = wanted.filter((vhost) => !vhosts.some(({ name }) => name === vhost));
  return missing.length > 0 ? blocked(`There is no virtual host ${missing.join(', ')}`) : undefined;
}
