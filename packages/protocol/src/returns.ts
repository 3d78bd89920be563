import { messageOf, type Plain, type Value } from '@muster/values';
import { encodeWithinLimits } from './rpc.ts';
import { MESSAGE_LIMITS } from './scan.ts';

/** The space that a return's message keeps free for the description of its job. */
export const JOB_DESCRIPTION_BYTES = 32 * 1024;
const ENVELOPE_BYTES = 1024;

/** Why these would not fit into one message, if they would not. */
export function whyUnsendable(...parts: Plain[]): string | undefined {
  try {
    // Wrapped deeper, since a return travels inside other messages.
    const { length } = encodeWithinLimits([[[[[parts]]]]]);
    return length + ENVELOPE_BYTES + JOB_DESCRIPTION_BYTES > MESSAGE_LIMITS.bytes
      ? `a message is over ${MESSAGE_LIMITS.bytes} bytes`
      : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The masked copy to keep beside a return, if one is needed. The copy must not cost the return its place. */
export function maskedCopy(whole: Value, shown: Value): Value | undefined {
  if (Object.is(whole, shown)) return undefined;
  return whyUnsendable(whole, shown) ? 'VALUE_TRIMMED' : shown;
}
