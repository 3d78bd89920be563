/** About what a value takes in memory besides its text or bytes. */
const VALUE_BYTES = 32;

/** Roughly the memory that plain data takes, for bounding a queue without encoding what is in it. */
export function weigh(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return VALUE_BYTES + value.length;
  if (typeof value !== 'object' || value === null) return VALUE_BYTES;
  let bytes = VALUE_BYTES;
  if (value instanceof Map) for (const [key, member] of value) bytes += weigh(key) + weigh(member);
  else for (const member of Object.values(value)) bytes += weigh(member);
  return bytes;
}
