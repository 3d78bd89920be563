import { ExecutionError, forgetObservations, operand } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag } from '@muster/runtime';
import { type Fields, type InferFields, type Plain, str, t } from '@muster/values';
import { Broker, type Definitions, runas } from './broker.ts';
import {
  compactJson,
  hasPassword,
  policyDefinition,
  priority,
  shownPolicy,
  tagList,
  UPSTREAM,
  upstreamEntry,
  upstreamParameters,
  upstreamsOf,
  upstreamValue,
  userEntry,
} from './definitions.ts';

type Run<P extends Fields> = (broker: Broker, args: InferFields<P>, context: FunctionContext) => Promise<Plain>;

/** `runas` follows the given parameters, unless they place it. */
function row<P extends Fields>(
  name: string,
  summary: string,
  params: P,
  run: Run<P>,
  traits: { readOnly?: boolean; hasSecretReturn?: boolean } = {},
): ExecutionFunction {
  return defineFunction<Fields>({
    name: `rabbitmq.${name}`,
    summary,
    ...traits,
    params: { ...params, runas },
    async run(args, context) {
      try {
        return await run(new Broker(context, args.runas as string | undefined), args as InferFields<P>, context);
      } finally {
        // A custom state may look again at once.
        if (!traits.readOnly) forgetObservations(context);
      }
    },
  });
}

function listing<P extends Fields>(
  name: string,
  summary: string,
  params: P,
  pick: (present: Definitions, args: InferFields<P>) => Plain,
  hasSecretReturn?: boolean,
): ExecutionFunction {
  return row(name, summary, params, async (broker, args) => pick(await broker.definitions(), args), {
    readOnly: true,
    hasSecretReturn,
  });
}

const named = { name: t.text };
const password = t.text.secret();
const everything = t.text.default('.*');

function required<T extends { name: string }>(all: readonly T[], name: string, kind: string): T {
  const found = all.find((each) => each.name === name);
  if (!found) throw new ExecutionError(`There is no ${kind} ${name}`);
  return found;
}

function rightsBy(key: 'user' | 'vhost', chosen: Definitions['permissions']): Plain {
  return new Map(
    chosen.map((each) => [
      each[key],
      new Map([
        ['configure', each.configure],
        ['write', each.write],
        ['read', each.read],
      ]),
    ]),
  );
}

function listings(): ExecutionFunction[] {
  return [
    listing(
      'list_users',
      'Give the tags of each user.',
      {},
      ({ users }) => new Map(users.map(({ name, tags }) => [name, tags])),
    ),
    listing('list_vhosts', 'List the virtual hosts.', {}, ({ vhosts }) => vhosts.map(({ name }) => name)),
    listing(
      'list_upstreams',
      'Give each federation upstream, as JSON.',
      {},
      (present) => new Map([...upstreamsOf(present)].map(([name, value]) => [name, compactJson(value)])),
      true,
    ),
    listing('user_exists', 'Tell whether a user exists.', named, ({ users }, { name }) =>
      users.some((user) => user.name === name),
    ),
    listing('vhost_exists', 'Tell whether a virtual host exists.', named, ({ vhosts }, { name }) =>
      vhosts.some((vhost) => vhost.name === name),
    ),
    listing('upstream_exists', 'Tell whether a federation upstream exists.', named, (present, { name }) =>
      upstreamsOf(present).has(name),
    ),
    listing('check_password', "Tell whether this is a user's password.", { ...named, password }, ({ users }, args) =>
      users.some((user) => user.name === args.name && hasPassword(user, args.password)),
    ),
    listing(
      'list_permissions',
      "Give each user's permissions in a virtual host.",
      { vhost: t.text },
      ({ vhosts, permissions }, args) => {
        const { name } = required(vhosts, args.vhost, 'virtual host');
        return rightsBy(
          'user',
          permissions.filter(({ vhost }) => vhost === name),
        );
      },
    ),
    listing(
      'list_user_permissions',
      "Give a user's permissions in each virtual host.",
      named,
      ({ users, permissions }, args) => {
        const { name } = required(users, args.name, 'user');
        return rightsBy(
          'vhost',
          permissions.filter(({ user }) => user === name),
        );
      },
    ),
    listing(
      'list_policies',
      'Give the policies of a virtual host.',
      { vhost: t.text.default('/') },
      ({ vhosts, policies }, args) => {
        const { name } = required(vhosts, args.vhost, 'virtual host');
        const own = policies.filter(({ vhost }) => vhost === name);
        return own.length > 0
          ? { [name]: Object.fromEntries(own.map((policy) => [policy.name, shownPolicy(policy)])) }
          : {};
      },
    ),
    listing('policy_exists', 'Tell whether a policy exists.', { vhost: t.text, ...named }, ({ policies }, args) =>
      policies.some(({ vhost, name }) => vhost === args.vhost && name === args.name),
    ),
  ];
}

function edits(): ExecutionFunction[] {
  const editUser = async (
    broker: Broker,
    context: FunctionContext,
    name: string,
    edit: Parameters<typeof userEntry>[2],
  ): Promise<string> => {
    await broker.define(context, {
      users: [userEntry(name, required((await broker.definitions()).users, name, 'user'), edit)],
    });
    return `The user ${name} was changed`;
  };
  return [
    row(
      'add_user',
      'Create a user.',
      { ...named, password: password.optional() },
      async (broker, { name, password }, context) => {
        if ((await broker.definitions()).users.some((user) => user.name === name))
          throw new ExecutionError(`The user ${name} exists`);
        await broker.define(context, { users: [userEntry(name, undefined, { password })] });
        return { Added: `The user ${name} was created` };
      },
    ),
    row('delete_user', 'Remove a user.', named, async (broker, { name }, context) => ({
      Deleted: await broker.run(context, 'delete_user', [name]),
    })),
    row(
      'change_password',
      "Set a user's password.",
      { ...named, password },
      async (broker, { name, password }, context) => ({
        'Password Changed': await editUser(broker, context, name, { password }),
      }),
    ),
    row('clear_password', "Take a user's password away.", named, async (broker, { name }, context) => ({
      'Password Cleared': await broker.run(context, 'clear_password', [name]),
    })),
    row(
      'set_user_tags',
      "Set a user's tags.",
      { ...named, tags: tagList },
      async (broker, { name, tags }, context) => ({
        'Tag(s) set': await broker.run(context, 'set_user_tags', [name, ...tags]),
      }),
    ),
    row('add_vhost', 'Create a virtual host.', { vhost: t.text }, async (broker, { vhost }, context) => ({
      Added: await broker.run(context, 'add_vhost', [vhost]),
    })),
    row(
      'delete_vhost',
      'Remove a virtual host, with its queues.',
      { vhost: t.text },
      async (broker, { vhost }, context) => ({ Deleted: await broker.run(context, 'delete_vhost', [vhost]) }),
    ),
    row(
      'set_permissions',
      "Set a user's permissions in a virtual host.",
      { vhost: t.text, user: t.text, conf: everything, write: everything, read: everything },
      async (broker, { vhost, user, conf, write, read }, context) => {
        await broker.define(context, { permissions: [{ vhost, user, configure: conf, write, read }] });
        return { 'Permissions Set': `The permissions of ${user} in ${vhost} were set` };
      },
    ),
    row(
      'set_policy',
      'Create or replace a policy.',
      {
        vhost: t.text,
        ...named,
        pattern: t.text,
        definition: policyDefinition,
        priority,
        runas,
        apply_to: t.text.defaultIfEmpty('all'),
      },
      async (broker, { vhost, name, pattern, definition, priority, apply_to }, context) => {
        await broker.define(context, {
          policies: [{ vhost, name, pattern, definition, priority, 'apply-to': apply_to }],
        });
        return { Set: `The policy ${name} was set` };
      },
    ),
    row('delete_policy', 'Remove a policy.', { vhost: t.text, ...named }, async (broker, { vhost, name }, context) => ({
      Deleted: await broker.run(context, 'clear_policy', [name], [`--vhost=${vhost}`]),
    })),
    row(
      'set_upstream',
      'Create or replace a federation upstream.',
      { ...named, ...upstreamParameters },
      (broker, args, context) =>
        broker.define(context, { parameters: [upstreamEntry(args.name, upstreamValue(args))] }).then(() => true),
    ),
    row('delete_upstream', 'Remove a federation upstream.', named, (broker, { name }, context) =>
      broker.run(context, 'clear_parameter', [UPSTREAM, name]).then(() => true),
    ),
  ];
}

async function queuesOf(broker: Broker, vhost: string, columns: readonly string[]): Promise<Plain> {
  const [first = 'name', ...others] =
    columns.length > 0 ? columns.map((each) => operand(each, 'column')) : ['name', 'messages'];
  const rows = await broker.read(t.list(t.dict), [
    'list_queues',
    `--vhost=${vhost}`,
    '--formatter',
    'json',
    first,
    ...others,
  ]);
  return new Map(
    rows.map((queue) => [str(queue.get(first) ?? ''), others.map((column) => str(queue.get(column) ?? ''))]),
  );
}

function nodeFunctions(): ExecutionFunction[] {
  const readOnly = { readOnly: true };
  const enabled = async (broker: Broker): Promise<string[]> =>
    [...(await broker.plugins())].filter(([, status]) => status !== 'not_enabled').map(([name]) => name);
  const commands = {
    stop_app: 'Stop RabbitMQ, and leave its Erlang node running.',
    start_app: 'Start RabbitMQ on its Erlang node.',
    reset: 'Take a stopped node out of its cluster, and delete all its data.',
    force_reset: 'Reset a stopped node, whatever the state of its cluster.',
  };
  return [
    row('status', 'Describe the node.', {}, (broker) => broker.ask(['status']), readOnly),
    row('cluster_status', 'Describe the cluster.', {}, (broker) => broker.ask(['cluster_status']), readOnly),
    ...Object.entries(commands).map(([command, summary]) =>
      row(command, summary, {}, (broker, _, context) => broker.run(context, command)),
    ),
    row(
      'join_cluster',
      "Join another node's cluster. This node loses its own data.",
      { host: t.text, user: t.text.default('rabbit'), ram_node: flag.optional() },
      async (broker, { host, user, ram_node = false }, context) => ({
        Join: await broker.join(context, `${user}@${host}`, ram_node),
      }),
    ),
    row(
      'list_available_plugins',
      'List the plugins that are installed.',
      {},
      async (broker) => [...(await broker.plugins()).keys()],
      readOnly,
    ),
    row('list_enabled_plugins', 'List the plugins that are enabled.', {}, enabled, readOnly),
    row(
      'plugin_is_enabled',
      'Tell whether a plugin is enabled.',
      named,
      async (broker, { name }) => (await enabled(broker)).includes(name),
      readOnly,
    ),
    row('enable_plugin', 'Enable a plugin.', named, async (broker, { name }, context) => ({
      Enabled: await broker.run(context, 'enable', [name]),
    })),
    row('disable_plugin', 'Disable a plugin, and those that need it.', named, async (broker, { name }, context) => ({
      Disabled: await broker.run(context, 'disable', [name]),
    })),
    defineFunction({
      name: 'rabbitmq.list_queues',
      summary: "Give the number of each queue's messages, or the named columns by the first of them.",
      readOnly: true,
      params: { runas },
      rest: t.text,
      run: (args, context) => queuesOf(new Broker(context, args.runas), '/', args.rest),
    }),
    defineFunction({
      name: 'rabbitmq.list_queues_vhost',
      summary: 'As rabbitmq.list_queues, for another virtual host.',
      readOnly: true,
      params: { vhost: t.text, runas },
      rest: t.text,
      run: (args, context) => queuesOf(new Broker(context, args.runas), args.vhost, args.rest),
    }),
  ];
}

export function rabbitmqFunctions(): ExecutionFunction[] {
  return [...listings(), ...edits(), ...nodeFunctions()];
}
