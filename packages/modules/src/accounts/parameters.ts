import { flag, moot, textList, unsupported } from '@muster/runtime';
import { type Schema, str, t } from '@muster/values';

/** Templates often give a number as text. */
export const wholeNumber: Schema<number> = t.custom('a whole number', (value) =>
  /^-?\d{1,15}$/.test(str(value)) ? Number(str(value)) : undefined,
);

export const accountId: Schema<number> = wholeNumber.refined('a whole number, 0 or more', (id) =>
  id >= 0 ? id : undefined,
);

export const groupKey: Schema<string | number> = t.text.refined('the name or id of a group', (text) =>
  /^\d+$/.test(text) ? Number(text) : text || undefined,
);

export const nameList: Schema<string[]> = textList.refined('a list of names', (names) => names.filter(Boolean));

const DAY_MS = 86_400_000;

export const day: Schema<number> = t.text.refined('days since 1970, or YYYY-MM-DD', (text) => {
  if (/^-?\d+$/.test(text)) return Number(text);
  const days = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) / DAY_MS : Number.NaN;
  return Number.isNaN(days) ? undefined : days;
});

export const root: Schema<string | undefined> = t.text.optional().about('Acts on the system under this folder.');

export const local = unsupported(false, 'It needs the tools of libuser.');

export const loginclass = moot('Only the BSDs have login classes.');

export const refresh = moot('The accounts are read afresh on every call.');

/** An empty value does not let an id be shared. */
export const unique = flag.defaultIfEmpty(true).about('False allows a uid that another user has.');
