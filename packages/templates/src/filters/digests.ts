import { isUtf8 } from 'node:buffer';
import { createHash, createHmac } from 'node:crypto';
import { fail } from '../errors.ts';
import { asBytes, asText } from '../python/convert.ts';
import type { Datum } from '../python/datum.ts';
import { type Native, type Natives, native } from '../python/native.ts';

/** Salt's namespace for name-based UUIDs. */
const UUID_NAMESPACE = '91633ebf1c865e33935a28061f4b480e';

function digest(algorithm: string): Native {
  return native('instr', (data) => createHash(algorithm).update(asBytes(data)).digest('hex'));
}

function signature(message: Datum, secret: Datum): Buffer {
  return createHmac('sha256', asBytes(secret)).update(asBytes(message)).digest();
}

/** As in Python, characters outside the alphabet are skipped but the padding must be there. */
function fromBase64(encoded: Datum): Datum {
  const text = asBytes(encoded)
    .toString('latin1')
    .replace(/[^A-Za-z\d+/=]/g, '');
  const [, digits = '', padding = ''] = /^=*([^=]*)(=*)/.exec(text) ?? [];
  const rest = digits.length % 4;
  if (rest === 1 || (rest > 0 && rest + padding.length < 4)) fail('the text is not valid base64');
  const bytes = Buffer.from(digits, 'base64');
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

/** Version 5 of RFC 4122. */
function uuidOf(name: Datum): string {
  const bytes = createHash('sha1').update(UUID_NAMESPACE, 'hex').update(asBytes(name)).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export const DIGEST_FILTERS: Natives = {
  md5: digest('md5'),
  sha1: digest('sha1'),
  sha256: digest('sha256'),
  sha512: digest('sha512'),
  base64_encode: native('instr', (data) => asBytes(data).toString('base64')),
  base64_decode: native('instr', fromBase64),
  hmac: native(
    'string shared_secret challenge_hmac',
    (message, secret, claimed) => signature(message, secret).toString('base64') === asText(claimed),
  ),
  hmac_compute: native('string shared_secret', (message, secret) => signature(message, secret).toString('hex')),
  uuid: native('val', uuidOf),
};
