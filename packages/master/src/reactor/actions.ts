import { functionCall, returnerFields } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** One thing to do about an event. */
export const reaction = t.record({
  /** The file and the ID that declare it. */
  name: t.string,
  /** The same for every reaction that one place in a file gives, whatever the event. */
  declaration: t.string,
  kind: t.oneOf(['local', 'runner', 'wheel']),
  call: functionCall,
  /** The decrypted values in the call. */
  secrets: t.list(t.string).optional(),
  tgt: t.any.optional(),
  tgt_type: t.string.default('glob'),
  timeout: t.number.optional(),
  deliver_within: t.number.optional(),
  ...returnerFields,
});
export type Reaction = Infer<typeof reaction>;

/** A file that cannot be used does not keep the others from reacting. */
export const renderedReactions = t.record({ reactions: t.list(reaction), errors: t.list(t.string) });
export type RenderedReactions = Infer<typeof renderedReactions>;
