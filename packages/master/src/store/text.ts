// PostgreSQL refuses NUL in text, and the SQLite library cuts text short at it. This pair keeps it, and keeps the order.

export function toStored<T>(parameter: T): T {
  if (Array.isArray(parameter)) return parameter.map(toStored) as T;
  if (typeof parameter !== 'string' || !(parameter.includes('\0') || parameter.includes('\x01'))) return parameter;
  return parameter.replaceAll('\x01', '\x01\x02').replaceAll('\0', '\x01\x01') as T;
}

export function fromStored(text: string): string {
  return text.includes('\x01') ? text.replaceAll('\x01\x01', '\0').replaceAll('\x01\x02', '\x01') : text;
}
