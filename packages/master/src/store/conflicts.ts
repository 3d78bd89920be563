import { codeOf } from '@muster/values';

const MAX_ATTEMPTS = 20;

/** Runs `decide` again if its write conflicts with another master's. By then this master has seen the other's change. */
export async function retryingOnConflict<T>(decide: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await decide();
    } catch (error) {
      if (codeOf(error) !== 'STORE_CONFLICT' || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
