import { type BusEvent, callOf, type StoredJob, tags, withGate } from '@muster/protocol';
import { type Dict, dict, isList, str, t } from '@muster/values';
import { EVERYONE, NOBODY, type Reach, type Rights } from './rights.ts';
import { visibleTarget } from './targets.ts';

const JOB_TAG = /^(?:salt\/(?:job|run|wheel|batch)|muster\/job)\/(\d{20})\/|^(\d{20})$/;
const KEY_TAG = /^(salt\/(auth|key)$|muster\/(auth|api\/key)\b)/;
const ARRIVAL_TAG = /^(muster\/presence\/|salt\/minion\/[^/]+\/start$|minion_start$)/;
const DRIFT_TAG = /^muster\/drift\//;

const announcement = t.record({ tgt: t.any, tgt_type: t.string, minions: t.list(t.string) });

/** The id of the job that an event is about. */
export function jobOfTag(tag: string): string | undefined {
  const [, named, bare] = JOB_TAG.exec(tag) ?? [];
  return named ?? bare;
}

/** Cuts the lists of minions down to those in reach. Nothing, if none is left. */
function narrowed(data: Dict, keys: readonly string[], reach: Reach): Dict | undefined {
  if (reach.isAll) return data;
  const copy = new Map(data);
  let kept = 0;
  for (const key of keys) {
    const ids = data.get(key);
    if (!isList(ids)) continue;
    const visible = ids.filter((id) => reach.has(str(id)));
    copy.set(key, visible);
    kept += visible.length;
  }
  return kept > 0 ? copy : undefined;
}

/** A drift record shows where the user could make a dry highstate, and everywhere to one who may call `drift.report`. */
export async function driftReach(rights: Rights): Promise<Reach> {
  if (rights.may('runner', 'drift.report')) return EVERYONE;
  const dry = dict({ test: true });
  const calls = [callOf('state.apply', [], dry), callOf('state.highstate', [], dry), callOf('state.test')];
  const reaches = await Promise.all(calls.map((call) => rights.reachOf([call])));
  return reaches.find(({ isAll }) => isAll) ?? { ...NOBODY, has: (id) => reaches.some((reach) => reach.has(id)) };
}

/** The part of an event that a user may see, if any. */
export async function visibleData(
  { tag, data }: BusEvent,
  rights: Rights,
  jobNamed: (jid: string) => Promise<StoredJob | undefined>,
): Promise<Dict | undefined> {
  if (rights.may('runner', 'state.event')) return data;
  const id = data.get('id');
  const ifAbout = (reach: Reach): Dict | undefined =>
    reach.isAll || (typeof id === 'string' && reach.has(id)) ? data : undefined;

  const jid = jobOfTag(tag);
  if (jid) {
    const job = await jobNamed(jid);
    // They tell of all its minions, and of what its gate returned.
    if (job && tag.startsWith(tags.rollout(jid, '')))
      return rights.owns(job) || (await rights.viewOf(withGate(job))).isAll ? data : undefined;
    const reach = job ? await rights.viewOf(job) : NOBODY;
    if (!data.has('minions')) return ifAbout(reach);
    const visible = narrowed(data, ['minions', 'missing'], reach);
    if (!visible?.has('tgt')) return visible;
    const { minions, ...target } = announcement.read(data);
    return new Map([...visible, ...dict(visibleTarget(target, minions, reach))]);
  }
  if (KEY_TAG.test(tag)) return rights.may('wheel', 'key.list_all') ? data : undefined;
  if (tag === tags.invitation) return rights.may('wheel', 'key.list_invitations') ? data : undefined;
  if (tag === tags.presenceChange || tag === tags.presenceList)
    return narrowed(data, ['new', 'lost', 'present'], await rights.known());
  if (ARRIVAL_TAG.test(tag)) return ifAbout(await rights.known());
  if (DRIFT_TAG.test(tag)) return ifAbout(await driftReach(rights));
  // Beacons and custom events can hold any data of their minion, so only users who may run anything there see them.
  return ifAbout(await rights.reachOfFunction('cmd.run'));
}
