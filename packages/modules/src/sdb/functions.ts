import { randomInt } from 'node:crypto';
import { isSdbReference, type Sdb } from '@muster/config';
import { type Callable, count, definerFor, flag } from '@muster/runtime';
import { ArgumentError, t } from '@muster/values';

/** The same functions serve as a minion's and as the master's runners. */
export function sdbCallables<Context>(open: (context: Context) => Sdb): Callable<Context>[] {
  const define = definerFor<Context>();
  const uri = t.text.about('`sdb://PROFILE/KEY`');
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
      run({ uri, strict }, context) {
        if (isSdbReference(uri)) return strict ? open(context).required(uri) : (open(context).get(uri) ?? null);
        if (strict) throw new ArgumentError('argument uri must begin with sdb://');
        return uri;
      },
    }),
    define({
      name: 'sdb.set',
      hasSecretReturn: true,
      summary: 'Give a key of an `env` profile a value for the rest of this job, unless it has one. Return its value.',
      example: 'sdb://osenv/STAGE test',
      params: { uri, value: t.text.secret() },
      run: ({ uri, value }, context) => open(context).set(uri, value),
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
      run({ uri, length, chars }, context) {
        const [sdb, alphabet] = [open(context), [...chars]];
        return (
          sdb.get(uri) ?? sdb.set(uri, Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join(''))
        );
      },
    }),
  ];
}
