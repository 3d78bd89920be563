/** A time in microseconds since 1970, as Salt's `_stamp` writes it: UTC, without a zone. */
export function formatStamp(microseconds: number): string {
  const seconds = new Date(Math.floor(microseconds / 1000)).toISOString().slice(0, 19);
  return `${seconds}.${String(microseconds % 1_000_000).padStart(6, '0')}`;
}

function jidAt(microseconds: number): string {
  return formatStamp(microseconds).replace(/\D/g, '');
}

/** The second in which a job id lies, in milliseconds since 1970. */
export function secondOf(jid: string): number {
  return Date.parse(jid.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\d{6}$/, '$1-$2-$3T$4:$5:$6Z'));
}

/** Counts in the digits, since a number cannot hold every microsecond of a clock that is far ahead. */
function jidAfter(jid: string): string {
  if (!jid.endsWith('999999')) return String(BigInt(jid) + 1n);
  return `${new Date(secondOf(jid) + 1000).toISOString().replace(/\D/g, '')}000`;
}

/** A job id is the time in 20 digits, but always later than the one before, whatever the clock does. */
export function nextJid(nowMs: number, previous?: string): string {
  const jid = jidAt(Math.floor(nowMs * 1000));
  return previous === undefined || jid > previous ? jid : jidAfter(previous);
}

/** The same for one of up to a hundred masters, whose number is the last two digits. */
export function nextJidOfMember(memberId: number, nowMs: number, previous?: string): string {
  const next = nextJid(nowMs, previous && `${previous.slice(0, -2)}99`);
  return `${next.slice(0, -2)}${String(memberId).padStart(2, '0')}`;
}
