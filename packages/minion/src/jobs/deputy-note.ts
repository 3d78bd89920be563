import { jobOrder } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** The argument with which the program for jobs stands in for the daemon. */
export const DEPUTY_ROLE = 'deputy';

/**
 * What a deputy needs to make a return. The supervisor holds it in memory, so that no decrypted value reaches the disk.
 * A job may upgrade Muster, and so later releases must be able to read it.
 */
export const deputyNote = t.record({ version: t.int, job: jobOrder, opts: t.dict, secrets: t.list(t.string) });
export type DeputyNote = Infer<typeof deputyNote>;
export const NOTE_VERSION = 1;
