/** Puts work off until its result is first needed, which keeps it out of a command's start-up time. */
export function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => {
    result ??= { value: compute() };
    return result.value;
  };
}
