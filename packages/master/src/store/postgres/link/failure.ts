import { MusterError } from '@muster/values';

/** For what is wrong before anything is sent. No message may hold a value from the URL, which could be a password. */
export function badLink(why: string): MusterError {
  return new MusterError('STORE_UNUSABLE', `The URL in the option store cannot be used: ${why}`);
}

/** A failure to connect that retrying will not cure, such as a wrong password. */
export class PermanentFailure extends Error {}
