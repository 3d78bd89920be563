// Serial numbers and dates, as users write them and as certificates hold them.
import { randomBytes } from 'node:crypto';
import { isInt, type Schema, str, t } from '@muster/values';
import { arrayBufferOf, colonHex } from './material.ts';

export const DAY_MS = 86_400_000;

function bytesOf(number: bigint): Buffer {
  const digits = number.toString(16);
  return Buffer.from(digits.length % 2 ? `0${digits}` : digits, 'hex');
}

/** The contents of an ASN.1 INTEGER, in which a leading 1 bit would be a sign. */
export function toInteger(number: bigint): ArrayBuffer {
  const bytes = bytesOf(number);
  return arrayBufferOf(bytes.readUInt8(0) < 0x80 ? bytes : Buffer.concat([Buffer.alloc(1), bytes]));
}

export const fromInteger = (bytes: ArrayBuffer): bigint => BigInt(`0x0${Buffer.from(bytes).toString('hex')}`);

export const serialText = (serial: bigint): string => colonHex(bytesOf(serial));

/** The longest that RFC 5280 allows is 20 bytes, with the sign. */
export const randomSerial = (): bigint => fromInteger(arrayBufferOf(randomBytes(20))) >> 1n;

export const serialNumber: Schema<bigint> = t.custom('a number or hexadecimal text, of at most 159 bits', (value) => {
  const digits = str(value).replaceAll(':', '');
  const serial = isInt(value) ? BigInt(value) : /^[0-9a-f]+$/i.test(digits) ? BigInt(`0x${digits}`) : 0n;
  return serial > 0n && serial < 2n ** 159n ? serial : undefined;
});

export const timeText = (date: Date): string => date.toISOString().slice(0, 19).replace('T', ' ');

export const time: Schema<Date> = t.text.refined('a time in UTC from 1950 on, such as 2030-01-31 12:00:00', (text) => {
  const date = new Date(`${text.replace(' ', 'T')}Z`);
  return date.getUTCFullYear() >= 1950 && timeText(date) === text ? date : undefined;
});

/** Templates often give one as text. The limit keeps a date's year to four digits. */
export const days: Schema<number> = t.custom('a number of days', (value) =>
  /^-?\d{1,6}(\.\d+)?$/.test(str(value)) ? Number(str(value)) : undefined,
);

export const inDays = (count: number): Date => new Date(Date.now() + count * DAY_MS);
