import { type Schema, t } from '@muster/values';

const MAX_ID_BYTES = 255;
const MAX_TAG_LENGTH = 1024;

/** Ids end up in event tags, terminals and file names. */
export function isMinionId(text: string): boolean {
  return !/[\p{Cc}/\\]|^\.{0,2}$/u.test(text) && Buffer.byteLength(text) <= MAX_ID_BYTES;
}

export const minionId: Schema<string> = t.string.refined(
  `a minion id (up to ${MAX_ID_BYTES} bytes, without slashes or control characters)`,
  (text) => (isMinionId(text) ? text : undefined),
);

export const jobId: Schema<string> = t.text.refined('a job id of 20 digits', (text) =>
  /^\d{20}$/.test(text) ? text : undefined,
);

export const eventTag: Schema<string> = t.text.refined(
  `an event tag (1 to ${MAX_TAG_LENGTH} characters, without control characters)`,
  (text) => (text !== '' && text.length <= MAX_TAG_LENGTH && !/\p{Cc}/u.test(text) ? text : undefined),
);
