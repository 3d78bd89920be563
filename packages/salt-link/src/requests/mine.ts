import type { MineEntry } from '@muster/protocol';
import { type Dict, isDict, isList, str, t, type Value } from '@muster/values';
import { type Handler, handler } from './context.ts';

const access = t.record({
  __data__: t.any.default(null),
  allow_tgt: t.any.optional(),
  allow_tgt_type: t.string.default('glob'),
});

/** Salt wraps a value that has an `allow_tgt`, on the wire and in its master's cache alike. */
export function entryOf([name, stored]: [Value, Value]): MineEntry {
  if (!isDict(stored) || !stored.has('__saltmine_acl__'))
    return { name: str(name), value: stored, allow_tgt_type: 'glob' };
  const { __data__: value, ...rule } = access.read(stored);
  return { name: str(name), value, ...rule };
}

const question = t.record({ tgt: t.any, fun: t.any, tgt_type: t.string.default('glob') });

export const mineHandlers: Record<string, Handler> = {
  _mine: handler(t.record({ data: t.dict, clear: t.boolean.default(false) }), async ({ data, clear }, { master }) => {
    await master.call('mine.set', { entries: [...data].map(entryOf), clear });
    return true;
  }),
  _mine_delete: handler(t.record({ fun: t.text }), ({ fun }, { master }) =>
    master.call('mine.delete', { name: fun }).then(() => true),
  ),
  _mine_flush: (_load, { master }) => master.call('mine.set', { entries: [], clear: true }).then(() => true),
  _mine_get: handler(question, async ({ fun, ...target }, { master }) => {
    const names = [...new Set(isList(fun) ? fun.map(str) : str(fun).split(','))];
    if (!isList(fun) && names.length === 1) return master.call('mine.get', { name: str(names[0] ?? ''), ...target });
    const byName: Dict = new Map();
    for (const name of names) {
      const values = await master.call('mine.get', { name, ...target });
      if (values.size > 0) byName.set(name, values);
    }
    return byName;
  }),
};
