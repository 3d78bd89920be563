/** A time in microseconds since 1970, as Salt's `_stamp` writes it: UTC, without a zone. */
export function formatStamp(microseconds: number): string {
  const seconds = new Date(Math.floor(microseconds / 1000)).toISOString().slice(0, 19);
  return `${seconds}.${String(microseconds % 1_000_000).padStart(6, '0')}`;
}

/** The time in microseconds that a job id spells. */
export function timeOfJid(jid: string): number {
  const iso = jid.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\d{6}$/, '$1-$2-$3T$4:$5:$6Z');
  return Date.parse(iso) * 1000 + Number(jid.slice(14));
}

/** A job id is the time in 20 digits, but always later than the one before, whatever the clock does. */
export function nextJid(nowMs: number, previous?: string): string {
  const microseconds = Math.max(Math.floor(nowMs * 1000), previous === undefined ? 0 : timeOfJid(previous) + 1);
  return formatStamp(microseconds).replace(/\D/g, '');
}
