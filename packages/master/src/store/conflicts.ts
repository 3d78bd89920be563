import { codeOf } from '@muster/values';

const MAX_ATTEMPTS = 20;

/** Repeats a decision whose write another master has overtaken. By then this master has caught up with that one. */
export async function decidingAnew<T>(decide: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await decide();
    } catch (error) {
      if (codeOf(error) !== 'STORE_CONFLICT' || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
