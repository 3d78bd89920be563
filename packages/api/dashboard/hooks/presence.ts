import { useEffect, useMemo, useState } from 'preact/hooks';
import { changeIn } from '../model/presence.ts';
import type { Minion, PresenceChange } from '../server/answers.ts';
import { type Resource, useResource } from './resource.ts';
import { useServer } from './server.ts';

const HISTORY_LENGTH = 50;
const CHANGES_MEMBERS = /^salt\/(key|minion\/[^/]+\/start)$/;

/** The minions of a target. Arrivals and losses are laid over the list as they come, without asking for it again. */
export function usePresence(tgt: string, tgt_type: string): Resource<Minion[]> {
  const { api, stream } = useServer();
  const [changes, setChanges] = useState<ReadonlyMap<string, PresenceChange>>(new Map());
  const listed = useResource(
    `${tgt_type} ${tgt}`,
    async (signal) =>
      tgt ? (await api.get<{ minions: Minion[] }>('presence', { tgt, tgt_type }, signal)).minions : [],
    ({ tag }) => CHANGES_MEMBERS.test(tag),
  );
  useEffect(
    () =>
      stream.listen({
        onEvents(events) {
          const found = events.flatMap((event) => changeIn(event) ?? []).map((each) => [each.id, each] as const);
          if (found.length > 0) setChanges((before) => new Map([...before, ...found]));
        },
      }),
    [stream],
  );
  const value = useMemo(
    () =>
      listed.value?.map((minion) => {
        const last = changes.get(minion.id);
        if (!last || (minion.since !== null && minion.since > last.time)) return minion;
        return { ...minion, present: last.change === 'new', since: last.time, reason: last.reason };
      }),
    [listed.value, changes],
  );
  return { ...listed, value };
}

/** Of one minion, or of all. */
export function usePresenceHistory(id?: string): Resource<PresenceChange[]> {
  const { api } = useServer();
  return useResource(
    id ?? '',
    async (signal) =>
      (await api.get<{ changes: PresenceChange[] }>('presence/history', { id, limit: HISTORY_LENGTH }, signal)).changes,
    (event) => changeIn(event) !== undefined && (id === undefined || event.data.id === id),
  );
}
