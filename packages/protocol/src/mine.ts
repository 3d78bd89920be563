import { type Infer, t } from '@muster/values';
import { method } from './rpc.ts';

/** With `allow_tgt`, only the minions that it selects may read the value. */
export const mineEntry = t.record({
  name: t.string,
  value: t.any.default(null),
  allow_tgt: t.any.optional(),
  allow_tgt_type: t.string.default('glob'),
});
export type MineEntry = Infer<typeof mineEntry>;

/** A minion changes only its own entries. */
export const mineMethods = {
  // `clear` removes all others first.
  'mine.set': method(t.record({ entries: t.list(mineEntry), clear: t.boolean }), t.any),
  'mine.delete': method(t.record({ name: t.string }), t.any),
  // Gives each minion's value.
  'mine.get': method(t.record({ name: t.string, tgt: t.any, tgt_type: t.string }), t.dict),
};
