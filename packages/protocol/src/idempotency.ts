import { type Schema, t } from '@muster/values';

const MAX_KEY_LENGTH = 255;

export const IDEMPOTENCY_KEY_FORM = `1 to ${MAX_KEY_LENGTH} printable ASCII characters`;

export function isIdempotencyKey(text: string): boolean {
  return /^[ -~]+$/.test(text) && text.length <= MAX_KEY_LENGTH;
}

export const idempotencyKey: Schema<string> = t.string.refined(IDEMPOTENCY_KEY_FORM, (text) =>
  isIdempotencyKey(text) ? text : undefined,
);

/** For a request that starts several jobs under one key, or that draws its minions by lot. */
export const partOf = t.record({
  /** The whole request. A repeat is compared by this, and not by the job. */
  request: t.any,
  /** Tells the request's jobs apart. */
  part: t.string,
});

/** What makes a request that starts a job safe to repeat. */
export const idempotencyFields = {
  idempotency_key: idempotencyKey.optional(),
  part_of: partOf.optional(),
};
