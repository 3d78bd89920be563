import { type Infer, t } from '@muster/values';

/** What `minion.move` asks of the daemon. */
export const moveRequest = t.record({
  master: t.list(t.string),
  master_port: t.int.optional(),
  publish_port: t.int.optional(),
  master_finger: t.string.optional(),
  timeout: t.number,
  test: t.boolean,
});
export type MoveRequest = Infer<typeof moveRequest>;

export const moveResult = t.record({
  outcome: t.oneOf(['moved', 'already_there', 'would_move']),
  /** Of the key that the master has shown. */
  master_finger: t.string,
});
export type MoveResult = Infer<typeof moveResult>;
