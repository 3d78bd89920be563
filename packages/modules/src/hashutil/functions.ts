import { isUtf8 } from 'node:buffer';
import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { anyPath, ExecutionError, hashFile } from '@muster/host';
import { defineFunction, type ExecutionFunction, hashType } from '@muster/runtime';
import { type Plain, Schema, t } from '@muster/values';

export const textOrBytes = new Schema<Buffer>({
  expects: 'text or bytes',
  verbatim: true,
  convert(value) {
    const given = value instanceof Uint8Array ? value : t.text.traits.convert(value);
    return given === undefined ? undefined : Buffer.from(given);
  },
});

/** Node would decode the part before a mistake, and say nothing. */
export function fromBase64(encoded: string): Buffer {
  const letters = encoded.replace(/[^A-Za-z0-9+/=]/g, '');
  if (letters.length % 4 !== 0 || /=[^=]/.test(letters)) throw new ExecutionError('the text is not base64');
  return Buffer.from(letters, 'base64');
}

const inLines = (bytes: Buffer): string => bytes.toString('base64').replace(/.{1,76}/g, '$&\n');
const digest = (algorithm: string, bytes: Buffer): string => createHash(algorithm).update(bytes).digest('hex');
const isSame = (one: Buffer, other: Buffer): boolean => one.length === other.length && timingSafeEqual(one, other);

function decoded(encoded: Buffer): Plain {
  const bytes = fromBase64(encoded.toString());
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

export function hashutilFunctions(): ExecutionFunction[] {
  const checksum = hashType.default('md5');
  const signed = { string: textOrBytes, shared_secret: textOrBytes.secret() };
  const converter = (name: string, summary: string, convert: (bytes: Buffer) => Plain): ExecutionFunction =>
    defineFunction({
      name: `hashutil.${name}`,
      summary,
      params: { instr: textOrBytes },
      run: ({ instr }) => convert(instr),
    });
  return [
    converter('base64_b64encode', 'Encode text as base64 on one line.', (bytes) => bytes.toString('base64')),
    converter('base64_encodestring', 'Encode text as base64 in lines of 76 characters.', inLines),
    converter('base64_b64decode', 'Decode base64.', decoded),
    converter('base64_decodestring', 'Decode base64 that may be in several lines.', decoded),
    ...['md5', 'sha256', 'sha512'].map((algorithm) =>
      converter(`${algorithm}_digest`, `Return the ${algorithm} checksum of a text.`, (bytes) =>
        digest(algorithm, bytes),
      ),
    ),
    defineFunction({
      name: 'hashutil.digest',
      summary: 'Return the checksum of a text.',
      example: "'some text' sha256",
      params: { instr: textOrBytes, checksum },
      run: (args) => digest(args.checksum, args.instr),
    }),
    defineFunction({
      name: 'hashutil.digest_file',
      summary: 'Return the checksum of a file.',
      params: { infile: anyPath, checksum },
      run: (args) => hashFile(args.infile, args.checksum),
    }),
    defineFunction({
      name: 'hashutil.base64_encodefile',
      summary: 'Encode a file as base64 in lines of 76 characters.',
      params: { fname: anyPath },
      run: ({ fname }) => inLines(readFileSync(fname)),
    }),
    defineFunction({
      name: 'hashutil.base64_decodefile',
      summary: 'Decode base64 into a file.',
      params: { instr: t.text, outfile: anyPath },
      async run({ instr, outfile }, { host }) {
        await host.replaceFile(outfile, fromBase64(instr));
        return true;
      },
    }),
    defineFunction({
      name: 'hashutil.hmac_compute',
      summary: 'Return the HMAC-SHA256 of a text, in hexadecimal.',
      params: signed,
      run: ({ string, shared_secret }) => createHmac('sha256', shared_secret).update(string).digest('hex'),
    }),
    defineFunction({
      name: 'hashutil.hmac_signature',
      summary: 'Say whether a signature in base64 is the HMAC-SHA256 of a text.',
      params: { ...signed, challenge_hmac: textOrBytes },
      run: ({ string, shared_secret, challenge_hmac }) =>
        isSame(Buffer.from(createHmac('sha256', shared_secret).update(string).digest('base64')), challenge_hmac),
    }),
    defineFunction({
      name: 'hashutil.github_signature',
      summary: "Say whether a signature in GitHub's form, such as sha256=<digest>, is that of a text.",
      params: { ...signed, challenge_hmac: t.text },
      run({ string, shared_secret, challenge_hmac }) {
        const [algorithm, claimed = ''] = challenge_hmac.split('=');
        const actual = createHmac(hashType.readAt('challenge_hmac', algorithm), shared_secret).update(string);
        return isSame(Buffer.from(actual.digest('hex')), Buffer.from(claimed));
      },
    }),
  ];
}
