import { defineState, flag, type NamedStep, planSteps, routine, type State } from '@muster/runtime';
import { isDict, isList, str, t } from '@muster/values';
import { type Broker, type Definitions, runas, withBroker, withoutVhost } from '../broker.ts';
import { hasPassword, tagList, type User, userEntry } from '../definitions.ts';

type Rights = { configure: string; write: string; read: string };

const permissions = t.custom('a list of VHOST: [CONFIGURE, WRITE, READ]', (value) => {
  const items = isList(value) ? value : [value];
  if (!items.every(isDict)) return undefined;
  const rights = new Map<string, Rights>();
  for (const [vhost, patterns] of items.flatMap((item) => [...item])) {
    if (!isList(patterns) || patterns.length !== 3 || patterns.includes(null)) return undefined;
    const [configure = '', write = '', read = ''] = patterns.map(str);
    rights.set(str(vhost), { configure, write, read });
  }
  return rights;
});

interface Account {
  readonly name: string;
  readonly password: string | undefined;
  readonly force: boolean;
  readonly tags: string[] | undefined;
}

function accountStep(
  broker: Broker,
  found: User | undefined,
  { name, password, force, tags }: Account,
): NamedStep | undefined {
  const sets = found && password && (force || !hasPassword(found, password));
  const clears = found && !password && (force || password === '') && found.password_hash !== '';
  const old = found?.tags ?? [];
  const hasOtherTags = tags && String([...new Set(tags)].sort()) !== String([...old].sort());
  if (found && !sets && !clears && !hasOtherTags) return undefined;
  const entry = userEntry(name, found, { password: clears ? null : sets || !found ? password : undefined, tags });
  return {
    verb: found ? 'changed' : 'created',
    changes: {
      user: found ? undefined : { old: '', new: name },
      password: sets ? { old: '', new: 'Set password.' } : clears ? { old: 'Removed password.', new: '' } : undefined,
      tags: hasOtherTags ? { old, new: tags } : undefined,
    },
    apply: (acting) => broker.define(acting, { users: [entry] }),
  };
}

function rightsSteps(
  broker: Broker,
  { permissions }: Definitions,
  user: string,
  wanted: Map<string, Rights>,
): NamedStep[] {
  return [...wanted].flatMap(([vhost, rights]): NamedStep[] => {
    const found = permissions.find((each) => each.user === user && each.vhost === vhost);
    const old = found && { configure: found.configure, write: found.write, read: found.read };
    if (JSON.stringify(old) === JSON.stringify(rights)) return [];
    return [
      {
        verb: 'given its permissions',
        changes: { perms: { old, new: { [vhost]: rights } } },
        apply: (acting) => broker.define(acting, { permissions: [{ user, vhost, ...rights }] }),
      },
    ];
  });
}

export function userStates(): State[] {
  return [
    defineState({
      name: 'rabbitmq_user.present',
      summary: 'Make sure that a RabbitMQ user exists.',
      params: {
        name: t.text,
        password: t.text.secret().optional(),
        force: flag.default(false).about('Sets the password each time, or without one, takes it away.'),
        tags: tagList.optional(),
        perms: permissions.optional().about('Other virtual hosts are left as they are.'),
        runas,
      },
      plan: ({ perms = new Map(), ...args }, context) =>
        withBroker(context, args.runas, async (broker) => {
          const present = await broker.definitions();
          const found = present.users.find(({ name }) => name === args.name);
          const rights = rightsSteps(broker, present, args.name, perms);
          const isOnlyForced =
            Boolean(args.password) && rights.length === 0 && !accountStep(broker, found, { ...args, force: false });
          return (
            withoutVhost(present, [...perms.keys()]) ??
            routine(planSteps(`The user ${args.name}`, [accountStep(broker, found, args), ...rights]), isOnlyForced)
          );
        }),
    }),
    defineState({
      name: 'rabbitmq_user.absent',
      summary: 'Make sure that a RabbitMQ user does not exist.',
      params: { name: t.text, runas },
      plan: ({ name, runas }, context) =>
        withBroker(context, runas, async (broker) => {
          const found = (await broker.definitions()).users.find((user) => user.name === name);
          const step = found && broker.step('removed', { name: { old: name, new: '' } }, 'delete_user', [name]);
          return planSteps(`The user ${name}`, [step], `There is no user ${name}`);
        }),
    }),
  ];
}
