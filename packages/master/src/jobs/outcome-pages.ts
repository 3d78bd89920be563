import { asBuffer, Encoded, encode, mergedDicts } from '@muster/protocol';
import { decodedOutcome } from '../store/sql-store.ts';
import type { EncodedOutcome } from '../store/store.ts';
import type { Page } from './ledger.ts';
import { shownOutcome } from './masking.ts';

/** A stored result without these bytes has no masked copy. One with them may only mention the word. */
const MASKED_KEY = encode('masked');

/** A result without a masked copy is the same for every reader, and goes out as it was stored. */
function encodedForReader(stored: EncodedOutcome, isMasked: boolean): Uint8Array {
  const { id, outcome, result } = stored;
  if (!result) return encode({ id, outcome });
  if (asBuffer(result).includes(MASKED_KEY)) return encode(shownOutcome(decodedOutcome(stored), isMasked));
  return mergedDicts(encode({ id, outcome }), { name: 'result', value: result });
}

/** The answer of `jobs.read`. */
export function encodedPage({ outcomes, ...position }: Page<EncodedOutcome>, isMasked: boolean): Encoded {
  const list = Encoded.list(outcomes.map((each) => encodedForReader(each, isMasked)));
  return Encoded.record({ outcomes: list, ...position }).checkedAsResult();
}
