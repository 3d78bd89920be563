import { randomInt } from 'node:crypto';
import { isSdbReference, type Sdb } from '@muster/config';
import { type Callable, count, definerFor, flag, type SdbAccess } from '@muster/runtime';
import { ArgumentError, Schema, t } from '@muster/values';

/** The same functions serve as a minion's and as the master's runners. */
export function sdbCallables<Context>(open: (context: Context) => Sdb | SdbAccess): Callable<Context>[] {
  const define = definerFor<Context>();
  const uri = t.text.about('`sdb://PROFILE/KEY`');
  // A password such as 0123 must not become the number 123.
  const asTyped = new Schema({ ...t.any.traits, verbatim: 'scalars' });
  return [
    define({
      name: 'sdb.get',
      hasSecretReturn: true,
      summary: 'Give the value of an sdb:// reference, or None if its profile has no such key.',
      example: 'sdb://osenv/HOME',
      params: {
        uri: t.any.about('`sdb://PROFILE/KEY`. Anything else is given back as it is.'),
        strict: flag.default(false).about('Fails unless `uri` is a reference and has a value.'),
      },
      async run({ uri, strict }, context) {
        if (isSdbReference(uri)) return strict ? open(context).required(uri) : ((await open(context).get(uri)) ?? null);
        if (strict) throw new ArgumentError('argument uri must begin with sdb://');
        return uri;
      },
    }),
    define({
      name: 'sdb.set',
      hasSecretReturn: true,
      summary:
        'Give a key a value. In an `env` profile that lasts for this job, and a variable that has a value keeps it.',
      example: 'sdb://osenv/STAGE test',
      params: { uri, value: asTyped.secret() },
      run: ({ uri, value }, context) => open(context).set(uri, value),
    }),
    define({
      name: 'sdb.delete',
      summary: 'Remove a key, if its driver can.',
      example: 'sdb://vault/secret/shop/password',
      params: { uri },
      run: ({ uri }, context) => open(context).delete(uri),
    }),
    define({
      name: 'sdb.get_or_set_hash',
      hasSecretReturn: true,
      summary: 'Give the value of a reference. If it has none, set it to random text first.',
      example: 'sdb://osenv/SEED 32',
      params: {
        uri,
        length: count.default(8),
        chars: t.text
          .refined('text that is not empty', (text) => text || undefined)
          .default('abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)'),
      },
      async run({ uri, length, chars }, context) {
        const [sdb, alphabet] = [open(context), [...chars]];
        return (
          (await sdb.get(uri)) ??
          sdb.setIfAbsent(uri, Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join(''))
        );
      },
    }),
  ];
}
