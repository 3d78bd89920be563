import { retryingOnConflict } from './conflicts.ts';

/** One decision at a time on each subject, while those on different subjects share a commit. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  /** `decide` runs again if another master overtakes its write. */
  take<T>(subject: string, decide: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(subject) ?? Promise.resolve()).then(() => retryingOnConflict(decide));
    const turn = result
      .catch(() => {})
      .then(() => {
        if (this.#last.get(subject) === turn) this.#last.delete(subject);
      });
    this.#last.set(subject, turn);
    return result;
  }
}
