export type Observations = Map<string, Promise<unknown>>;

export interface Observing {
  /** Only during a state run. */
  readonly observations?: Observations | undefined;
}

/** Reads something costly, such as the installed packages: once in a state run, and again after any state has acted. */
export function observed<T>({ observations }: Observing, key: string, read: () => Promise<T>): Promise<T> {
  if (!observations) return read();
  if (!observations.has(key)) observations.set(key, read());
  return observations.get(key) as Promise<T>;
}

/** For code that looks again at what it has just changed. */
export function forgetObservations({ observations }: Observing): void {
  observations?.clear();
}
