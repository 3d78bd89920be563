import { createHash, randomInt } from 'node:crypto';
import { cryptPassword, ExecutionError } from '@muster/host';
import { blankable, count, defineFunction, type ExecutionFunction, flag } from '@muster/runtime';
import { t } from '@muster/values';
import { textOrBytes } from '../hashutil/index.ts';

const LONGEST = 1_000_000;
const CLASSES = {
  lowercase: 'abcdefghijklmnopqrstuvwxyz',
  uppercase: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  digits: '0123456789',
  punctuation: '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  whitespace: ' \t\n\r\v\f',
};
const OPENSSL_NAMES: Readonly<Record<string, string>> = { blake2b: 'blake2b512', blake2s: 'blake2s256' };

const algorithm = t.oneOf(
  'md5 sha1 sha224 sha256 sha384 sha512 sha3_224 sha3_256 sha3_384 sha3_512 blake2b blake2s'.split(' '),
);

function randomText(length: number, alphabet: string): string {
  const characters = [...new Set(alphabet)];
  if (characters.length === 0) throw new ExecutionError('there are no characters to choose from');
  return Array.from({ length }, () => characters[randomInt(characters.length)]).join('');
}

export function textFunctions(): ExecutionFunction[] {
  const included = flag.default(true);
  return [
    defineFunction({
      name: 'random.get_str',
      summary: 'Return a random text that is fit for a password.',
      example: '32 punctuation=False',
      hasSecretReturn: true,
      params: {
        length: count.refined(`a length up to ${LONGEST}`, (size) => (size > LONGEST ? undefined : size)).default(20),
        chars: blankable(t.text).about('The characters to choose from, in place of the classes that follow.'),
        lowercase: included,
        uppercase: included,
        digits: included,
        punctuation: included,
        whitespace: flag.default(false),
        printable: flag.default(false).about('All five classes.'),
      },
      run(args) {
        const chosen = Object.entries(CLASSES).filter(([name]) => args.printable || args[name as keyof typeof CLASSES]);
        const alphabet = chosen.map(([, characters]) => characters).join('');
        return randomText(args.length, args.printable ? alphabet : (args.chars ?? alphabet));
      },
    }),
    defineFunction({
      name: 'random.hash',
      summary: 'Return the checksum of a text.',
      params: { value: textOrBytes, algorithm: algorithm.default('sha512') },
      run: (args) =>
        createHash(OPENSSL_NAMES[args.algorithm] ?? args.algorithm.replace('_', '-'))
          .update(args.value)
          .digest('hex'),
    }),
    defineFunction({
      name: 'random.str_encode',
      summary: 'Encode a text as base64.',
      params: { value: textOrBytes, encoder: t.oneOf(['base64']).default('base64') },
      run: ({ value }) => value.toString('base64'),
    }),
    defineFunction({
      name: 'random.shadow_hash',
      summary: 'Return the hash of a password, as /etc/shadow holds it.',
      hasSecretReturn: true,
      params: {
        crypt_salt: t.text.optional().about('By default a random one.'),
        password: t.text.secret().optional().about('By default a random one.'),
        algorithm: t.oneOf(['sha256', 'sha512']).default('sha512'),
      },
      run: (args) => cryptPassword(args.password ?? randomText(40, CLASSES.lowercase), args.algorithm, args.crypt_salt),
    }),
  ];
}
