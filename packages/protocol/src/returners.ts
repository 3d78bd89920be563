import { type InferFields, t } from '@muster/values';

/** Where a minion is to send a job's return besides the master, under the names that Salt's jobs use. */
export const returnerFields = {
  /** Names of returners, separated by commas. */
  ret: t.string.optional(),
  /** The prefix of the settings that the returners are to prefer. */
  ret_config: t.string.optional(),
  /** Laid over the returners' settings. */
  ret_kwargs: t.dict.optional(),
};
export type ReturnerChoice = Partial<InferFields<typeof returnerFields>>;

/** Each name once, from lists that are separated by commas. */
export function returnerNames(...lists: (string | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list?.split(',') ?? []).map((name) => name.trim()))].filter(Boolean);
}

/** Just these fields, with the returners of `defaults` added. Salt's clients send empty values, which are left out. */
export function returnerChoice(given: ReturnerChoice, defaults: readonly string[] = []): ReturnerChoice {
  const { ret, ret_config, ret_kwargs } = given;
  return {
    ret: returnerNames(ret, ...defaults).join() || undefined,
    ret_config: ret_config || undefined,
    ret_kwargs: ret_kwargs?.size ? ret_kwargs : undefined,
  };
}
