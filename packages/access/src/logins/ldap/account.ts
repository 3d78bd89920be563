import type { Client, Entry } from 'ldapts';
import { AccountRefused, type Marks } from '../authenticator.ts';
import { valuesOf } from './names.ts';

const DAY_MS = 86_400_000;
/** Active Directory counts tenths of a microsecond from the year 1601. */
const windowsTime = (value: string): number => Number(value) / 10_000 + Date.UTC(1601, 0);
/** Bits of Active Directory's account control. */
const [DISABLED, LOCKED_OUT, PASSWORD_EXPIRED] = [0x2, 0x10, 0x800000];

/** As in `20260131120000Z`, where minutes, seconds and a fraction may be left out and the zone may be an offset. */
function generalizedTime(value: string): number {
  const parts = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)?(\d\d)?(?:[.,]\d+)?(?:Z|([+-]\d\d)(\d\d)?)$/.exec(value);
  if (!parts) throw new Error(`${value} is not a time`);
  const [, year, month, day, hour, minute = '00', second = '00', zone = '+00', zoneMinute = '00'] = parts;
  return Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}${zone}:${zoneMinute}`);
}

/** For each attribute by which some directory bars an account, whether a value does so at the time `now`. */
const BARS: Record<string, (value: string, now: number) => boolean> = {
  // OpenLDAP's password policy.
  pwdAccountLockedTime: () => true,
  pwdEndTime: (value, now) => generalizedTime(value) <= now,
  // Unix accounts.
  shadowExpire: (value, now) => Number(value) > 0 && Number(value) * DAY_MS <= now,
  // 389 Directory Server and FreeIPA.
  nsAccountLock: (value) => value.toLowerCase() === 'true',
  krbPrincipalExpiration: (value, now) => generalizedTime(value) <= now,
  // Active Directory.
  userAccountControl: (value) => (Number(value) & DISABLED) !== 0,
  'msDS-User-Account-Control-Computed': (value) => (Number(value) & (LOCKED_OUT | PASSWORD_EXPIRED)) !== 0,
  accountExpires: (value, now) => Number(value) > 0 && windowsTime(value) <= now,
};

const MARKS = {
  'the entry behind the name': ['entryUUID', 'objectGUID', 'nsUniqueId'],
  'the password': ['userPassword', 'pwdChangedTime', 'pwdLastSet', 'krbLastPwdChange'],
};

/** The attribute that says that this account is locked or has expired, if one does. */
export function barOn(entry: Entry, now: number): string | undefined {
  return Object.entries(BARS).find(([name, bars]) => valuesOf(entry, name).some((value) => bars(value, now)))?.[0];
}

/** Reads the entry as whoever is bound, and refuses an account that is barred. */
export async function marksOfOpenAccount(client: Client, dn: string): Promise<Marks> {
  const attributes = [...Object.keys(BARS), ...Object.values(MARKS).flat()];
  const [entry] = (await client.search(dn, { scope: 'base', attributes })).searchEntries;
  if (!entry) throw new Error(`${dn} cannot be read`);
  const bar = barOn(entry, Date.now());
  if (bar) throw new AccountRefused(`the account is locked or has expired, by its ${bar}`);
  const factOf = (names: readonly string[]): string =>
    JSON.stringify(names.map((name) => valuesOf(entry, name).sort()));
  return Object.fromEntries(Object.entries(MARKS).map(([mark, names]) => [mark, factOf(names)]));
}
