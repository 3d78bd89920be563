import { type Infer, t } from '@muster/values';
import { functionCall } from './control.ts';
import { method } from './rpc.ts';

/** What a door reports by itself. Jobs and key changes are not among them, since the master records those as it stores them. */
export const auditNote = t.record({
  kind: t.oneOf(['login', 'logout', 'refusal']),
  /** For a failed login, the name that was given. */
  user: t.string,
  origin: t.string,
  /** What was refused, such as `login`, `job`, `runner` or `wheel`. */
  action: t.string.optional(),
  eauth: t.string.optional(),
  reason: t.string.optional(),
  /** As they were asked. The master masks them. */
  calls: t.list(functionCall).optional(),
  secrets: t.list(t.string).optional(),
  tgt: t.any.optional(),
  tgt_type: t.string.optional(),
  minions: t.list(t.string).optional(),
});
export type AuditNote = Infer<typeof auditNote>;

export const auditMethods = {
  // It answers before the entry is on disk, so that a full disk keeps nobody from logging in.
  'audit.record': method(auditNote, t.any),
};
