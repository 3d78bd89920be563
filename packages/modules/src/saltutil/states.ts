import { defineState, planChange, routine, type State } from '@muster/runtime';
import { isDict, isTruthy, str, t } from '@muster/values';

export function syncStates(): State[] {
  return ['all', 'beacons', 'engines', 'grains', 'modules', 'pillar', 'returners', 'sdb', 'states', 'utils'].map(
    (kind) => {
      const name = `saltutil.sync_${kind}`;
      return defineState({
        name,
        summary: 'Sync custom modules, for the states that follow. Further arguments go to the function of this name.',
        params: { name: t.text },
        keywords: true,
        plan: ({ keywords }) =>
          routine(
            planChange(
              { would: `${name} would be run`, done: 'Custom modules were synced' },
              {
                changes: { [kind]: 'The files that are new or changed' },
                async apply({ call }) {
                  const kwargs = new Map([...keywords].map(([key, value]) => [str(key), value]));
                  const synced = await call(name, { args: [], kwargs });
                  const byKind = isDict(synced) ? synced : new Map([[kind, synced]]);
                  const changes = new Map([...byKind].filter(([, names]) => isTruthy(names)));
                  return changes.size > 0 ? { changes } : { comment: 'No updates to sync', changes };
                },
              },
            ),
          ),
      });
    },
  );
}
