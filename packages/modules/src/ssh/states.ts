import { findUser } from '@muster/host';
import { defineState, type Plan, type PlanContext, planChange, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { type Plain, t } from '@muster/values';
import {
  type AuthorizedKey,
  editKeys,
  type KeyDetails,
  type KeyEdit,
  keyFrom,
  keysFromSource,
} from './authorized-keys.ts';
import { KeyFile } from './key-file.ts';
import { fingerprintOf } from './keys.ts';
import {
  checkWantedHost,
  described,
  entriesFor,
  expectedEntries,
  forgetHost,
  hostLabel,
  isAcceptable,
  knownHostsFile,
  storeHost,
} from './known-hosts.ts';
import { hostParameters, keyParameters } from './parameters.ts';

interface WantedKeys extends KeyDetails {
  readonly name: string;
  readonly user: string;
  readonly source: string | undefined;
  readonly config: string;
}

async function namedKeys(wanted: WantedKeys, context: PlanContext): Promise<AuthorizedKey[] | undefined> {
  const { name, source, options } = wanted;
  return source ? keysFromSource(context, source, context.saltenv, options) : [keyFrom(name, wanted)];
}

/** The keys of a source are reported as one, under the state's name. */
function changesOf({ name, source }: WantedKeys, { outcomes }: KeyEdit): Plain {
  if (!source) return Object.fromEntries(outcomes);
  return { [name]: [...outcomes.values()].includes('Updated') ? 'Updated' : [...outcomes.values()][0] };
}

function keyPlan(file: KeyFile, edit: KeyEdit, changes: Plain): Plan {
  if (edit.outcomes.size === 0) return unchanged(`${file.path} is as it should be`);
  if (file.lacksHome) return blocked(`The home that ${file.path} belongs in does not exist`);
  const summary = [...edit.outcomes]
    .map(([key, outcome]) => `${outcome.toLowerCase()} key ${fingerprintOf(key, 'sha256').slice(0, 23)}`)
    .join(', ');
  return planSteps(file.path, [
    { verb: `changed: ${summary}`, changes, apply: ({ host }) => file.write(host, edit.lines) },
  ]);
}

function authorizedKeyStates(): State[] {
  const params = {
    name: t.text.about('A whole line of authorized_keys, or a bare key.'),
    user: t.text,
    source: t.text.optional().about('A file of keys. It replaces name.'),
    ...keyParameters(),
  };
  return [
    defineState({
      name: 'ssh_auth.present',
      previewsAside: true,
      summary: 'Make sure that a key can log in as a user.',
      params,
      async plan(wanted, context) {
        const [user, keys] = [await findUser(wanted.user), await namedKeys(wanted, context)];
        if (!user) return blocked(`There is no user ${wanted.user}`);
        if (!keys) return blocked(`${wanted.source} does not exist`);
        const file = KeyFile.of(user, wanted.config);
        const edit = editKeys(file.lines(), keys);
        return keyPlan(file, edit, changesOf(wanted, edit));
      },
    }),
    defineState({
      name: 'ssh_auth.absent',
      previewsAside: true,
      summary: 'Make sure that a key cannot log in as a user.',
      params,
      async plan(unwanted, context) {
        const user = await findUser(unwanted.user);
        if (!user) return unchanged(`There is no user ${unwanted.user}`);
        const keys = await namedKeys(unwanted, context);
        if (!keys) return blocked(`${unwanted.source} does not exist`);
        const file = KeyFile.of(user, unwanted.config);
        const edit = editKeys(file.lines(), [], (found) => keys.some(({ key }) => key === found));
        return keyPlan(file, edit, changesOf(unwanted, edit));
      },
    }),
    defineState({
      name: 'ssh_auth.manage',
      previewsAside: true,
      summary: 'Make sure that the given keys, and no others, can log in as a user.',
      params: {
        ...params,
        name: t.text,
        ssh_keys: t.list(t.text).about('Whole lines of authorized_keys, or bare keys.'),
        source: params.source.about('A file of further keys.'),
      },
      async plan(wanted, context) {
        const user = await findUser(wanted.user);
        if (!user) return blocked(`There is no user ${wanted.user}`);
        const further = wanted.source ? await namedKeys(wanted, context) : [];
        if (!further) return blocked(`${wanted.source} does not exist`);
        const file = KeyFile.of(user, wanted.config);
        const edit = editKeys(
          file.lines(),
          [...wanted.ssh_keys.map((key) => keyFrom(key, wanted)), ...further],
          () => true,
        );
        const changes = [...edit.outcomes].map(([key, outcome]) => [
          key,
          outcome === 'Removed' ? 'Key removed' : outcome,
        ]);
        return keyPlan(file, edit, Object.fromEntries(changes));
      },
    }),
  ];
}

function knownHostStates(): State[] {
  const params = { name: t.text.about('The host.'), ...hostParameters() };
  return [
    defineState({
      name: 'ssh_known_hosts.present',
      summary: "Make sure that a host's key is known.",
      params,
      async plan(wanted) {
        const { name, user, config, port } = wanted;
        checkWantedHost(wanted);
        const file = await knownHostsFile(user, config);
        if (!file) return blocked(`There is no user ${user}`);
        if (entriesFor(hostLabel(name, port), file.lines()).some((entry) => isAcceptable(entry, wanted))) {
          return unchanged(`${file.path} has the key of ${name}`);
        }
        return planSteps(`The key of ${name}`, [
          {
            verb: `stored in ${file.path}`,
            changes: expectedEntries(file, name, wanted),
            apply: async (acting) => ({ changes: await storeHost(acting, file, name, wanted) }),
          },
        ]);
      },
    }),
    defineState({
      name: 'ssh_known_hosts.absent',
      summary: 'Make sure that no key of a host is known.',
      params: { name: params.name, user: params.user, config: params.config, port: params.port },
      async plan({ name, user, config, port }) {
        const [file, label] = [await knownHostsFile(user, config), hostLabel(name, port)];
        const old = described(entriesFor(label, file?.lines() ?? []), 'sha256');
        if (!file || !old) return unchanged(`No key of ${name} is known`);
        const removed = `removed from ${file.path}`;
        return planChange(
          { would: `The keys of ${name} would be ${removed}`, done: `The keys of ${name} were ${removed}` },
          { changes: { old, new: null }, apply: ({ host }) => forgetHost(host, file, label) },
        );
      },
    }),
  ];
}

export function sshStates(): State[] {
  return [...authorizedKeyStates(), ...knownHostStates()];
}
