import { MASK } from '@muster/config';
import { MaskedJob, Secrets } from '@muster/runtime';
import { dict, dumpJson, readWords } from '@muster/values';
import { expect, test } from 'vitest';
import { isSecretName } from '../../runtime/src/masking/marks.ts';
import { builtinTables } from '../src/index.ts';

const jobOf = (fun, ...words) => new MaskedJob({ calls: [{ fun, arg: readWords(words), words }], multi: false });

test.each([
  ['cmd.run', ['echo "port: 80 # web"', 'stdin=1.10'], ['echo "port: 80 # web"', 'stdin=1.10']],
  [
    'state.apply',
    ['web', 'pillar={db: {pin: 1234}}', 'test=True'],
    ['web', `pillar={"db": {"pin": "${MASK}"}}`, 'test=True'],
  ],
  ['state.apply', ['pillar={broken: "'], [`pillar=${MASK}`]],
  [
    'x509.read_certificate',
    [`both -----BEGIN EC PRIVATE KEY----- ${'Ab+/'.repeat(12)} -----END EC PRIVATE KEY----- more`],
    [`both -----BEGIN EC PRIVATE KEY-----${MASK}-----END EC PRIVATE KEY----- more`],
  ],
  ['shadow.set_password', ['root', '$6$hash'], ['root', MASK]],
  [
    'http.query',
    ['https://me:p@ss@host/a@b', 'password=one', 'password=two'],
    [`https://me:${MASK}@host/a@b`, `password=${MASK}`, `password=${MASK}`],
  ],
  [
    'state.single',
    ['file.managed', '/a', 'contents=one\ntwo', 'contents_pillar=a:b'],
    ['file.managed', '/a', `contents=${MASK}`, 'contents_pillar=a:b'],
  ],
  ['state.single', ['user.present', 'me', 'hash_password=True'], ['user.present', 'me', 'hash_password=True']],
  ['runner.salt.cmd', ['shadow.set_password', 'root', 'hash'], ['shadow.set_password', 'root', MASK]],
  [
    'schedule.add',
    ['x', 'function=shadow.set_password', 'job_args=[root, hash]'],
    ['x', 'function=shadow.set_password', `job_args=["root", "${MASK}"]`],
  ],
  ['custom.login', ['api_token=t', 'token_file=/a'], [`api_token=${MASK}`, 'token_file=/a']],
])('%s %j shows as %j', (fun, words, shown) => {
  const [call] = jobOf(fun, ...words).calls;
  expect(call.words).toEqual(shown);
  expect(dumpJson(call.arg).includes(MASK)).toBe(shown.join().includes(MASK));
});

test('a secret argument is hidden in the return as it was typed and as it was read', () => {
  const masked = jobOf('test.arg', 'password=1000.10', 'token=123456').returned(['is 1000.10', 123456, 1234]);
  expect(masked).toEqual([`is ${MASK}`, MASK, 1234]);
});

test('a withheld diff stays withheld after a decrypted value in it has been masked', () => {
  const secrets = new Secrets(['decrypted']);
  const own = secrets.mask(dict({ diff: secrets.showAs('-old\n+decrypted\n', MASK) }));
  expect([own.get('diff'), secrets.shared(own).get('diff')]).toEqual([`-old\n+${MASK}\n`, MASK]);
});

test('every built-in argument that is named like a secret is marked as one, or is known not to be', () => {
  const harmless =
    /^(pillar\.filter_by pillar|disk\.blkid token|gpg\.\w+ (use_passphrase|(delete_)?secret)|rsync\.\w+ passwordfile|.* (hash_password|enforce_password|empty_password|password_lock|refresh_password|(allow_)?passwordless))$/;
  const unmarked = [...builtinTables().functions.values(), ...builtinTables().states().values()].flatMap(
    ({ name, params, options }) =>
      Object.entries({ ...params, ...options }).flatMap(([key, { traits }]) =>
        isSecretName(key) && !traits.secrecy ? [`${name} ${key}`] : [],
      ),
  );
  expect(unmarked.filter((each) => !harmless.test(each))).toEqual([]);
});
