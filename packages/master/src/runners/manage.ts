import { MUSTER_VERSION, SALT_VERSION } from '@muster/config';
import { formatStamp } from '@muster/protocol';
import { compareText, type Dict, dict, isList, type Plain, str, t, toValue } from '@muster/values';
import type { Fleet, TargetExpression } from '../fleet.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Presence } from '../presence/presence.ts';
import type { Store } from '../store/store.ts';
import { type Runner, runnerDefiner, targetParams } from './context.ts';

export interface ManageParts {
  readonly fleet: Pick<Fleet, 'ids' | 'addressOf' | 'grainsOf' | 'resolve'>;
  readonly presence: Pick<Presence, 'isPresent'>;
  readonly keyRing: Pick<KeyRing, 'list' | 'change' | 'saltKeyOf'>;
  readonly store: Pick<Store, 'write' | 'history' | 'idsWithHistory'>;
}

const defineRunner = runnerDefiner<ManageParts>();

const ids = t.custom('a list of minion ids', (value) => (isList(value) ? value.map(str) : str(value).split(',')));

const listParams = {
  subset: ids.optional().about('Consider only these minions.'),
  show_ip: t.boolean.default(false).about('Give each minion with the address that it reported.'),
};

const unusedWaits = {
  timeout: t.number.optional().about('Has no effect: nobody is pinged, so there is no wait.'),
  gather_job_timeout: t.number.optional().about('Has no effect.'),
};

/** Salt's five names for one question, and their opposites. */
const PRESENCE_NAMES = {
  present: 'not_present',
  alived: 'not_alived',
  joined: 'not_joined',
  allowed: 'not_allowed',
  list_state: 'list_not_state',
};

function presenceRunner(name: string, wanted: boolean): Runner<ManageParts> {
  return defineRunner({
    name: `manage.${name}`,
    summary: `List the accepted minions that ${wanted ? 'can' : 'cannot'} take a job now.`,
    params: listParams,
    run({ subset, show_ip }, { fleet, presence }) {
      const chosen = subset && new Set(subset);
      const listed = fleet.ids().filter((id) => presence.isPresent(id) === wanted && (chosen?.has(id) ?? true));
      return show_ip && wanted ? new Map(listed.map((id) => [id, fleet.addressOf(id)])) : listed;
    },
  });
}

async function statusOf(
  target: TargetExpression,
  { fleet, presence }: ManageParts,
): Promise<{ up: string[]; down: string[] }> {
  const { minions } = await fleet.resolve(target);
  return { up: minions.filter((id) => presence.isPresent(id)), down: minions.filter((id) => !presence.isPresent(id)) };
}

function versionGroup(version: string): string {
  const order = version.localeCompare(MUSTER_VERSION, 'en', { numeric: true });
  if (order === 0) return 'Up to date';
  return order < 0 ? 'Minion requires update' : 'Minion newer than master';
}

export const manageRunners: Runner<ManageParts>[] = [
  ...Object.entries(PRESENCE_NAMES).flatMap(([name, opposite]) => [
    presenceRunner(name, true),
    presenceRunner(opposite, false),
  ]),
  defineRunner({
    name: 'manage.status',
    summary: 'List the minions that are up and those that are down.',
    params: { output: t.any.optional().about('Has no effect.'), ...targetParams, ...unusedWaits },
    run: statusOf,
  }),
  defineRunner({
    name: 'manage.up',
    summary: 'List the minions that are up.',
    example: 'tgt=role:web tgt_type=grain',
    params: { ...targetParams, ...unusedWaits },
    run: async (target, context) => (await statusOf(target, context)).up,
  }),
  defineRunner({
    name: 'manage.down',
    summary: 'List the minions that are down.',
    params: {
      removekeys: t.boolean.default(false).about('Delete their keys.'),
      ...targetParams,
      ...unusedWaits,
    },
    async run({ removekeys, ...target }, context) {
      const { down } = await statusOf(target, context);
      if (removekeys) {
        const doomed = new Set(down);
        const keys = (await context.keyRing.list()).filter(({ id }) => doomed.has(id));
        await context.keyRing.change('delete', keys, context);
      }
      return down;
    },
  }),
  defineRunner({
    name: 'manage.versions',
    summary: "Compare each minion's version of Muster with the master's.",
    run(_args, { fleet, presence, keyRing }) {
      const groups = new Map<string, Dict>();
      for (const id of fleet.ids()) {
        const grain = (name: string): string => str(fleet.grainsOf(id)?.get(name) ?? '0');
        const isUp = presence.isPresent(id);
        const isSalt = keyRing.saltKeyOf(id) !== undefined;
        const group = isUp ? (isSalt ? 'Salt minion' : versionGroup(grain('musterversion'))) : 'Minion offline';
        const version = isUp && `${grain('saltversion')}${isSalt ? '' : `+muster.${grain('musterversion')}`}`;
        groups.set(group, (groups.get(group) ?? dict()).set(id, version));
      }
      return dict({ ...Object.fromEntries(groups), Master: `${SALT_VERSION}+muster.${MUSTER_VERSION}` });
    },
  }),
  defineRunner({
    name: 'manage.history',
    summary: 'Say when each minion came and went, and why, oldest first.',
    example: "'web*' limit=5",
    params: { ...targetParams, limit: t.int.default(20).about('The most changes to give for each minion.') },
    async run({ limit, ...target }, { fleet, store }) {
      // The latest changes may still be on their way to the disk.
      await store.write([]);
      const { minions } = await fleet.resolve(target, (await store.idsWithHistory()).sort(compareText));
      const history = new Map(minions.map((id): [string, Plain[]] => [id, []]));
      for (const { id, change, reason, at } of await store.history(minions, limit)) {
        history.get(id)?.push({ time: formatStamp(Math.floor(at * 1000)), change, reason });
      }
      return new Map([...history].map(([id, changes]) => [id, toValue(changes)]));
    },
  }),
];
