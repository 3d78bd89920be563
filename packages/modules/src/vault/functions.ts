import { ExecutionError } from '@muster/host';
import { anyValue, defineFunction, type ExecutionFunction, flag } from '@muster/runtime';
import { t, type Value } from '@muster/values';
import { writtenPart } from './sdb-driver.ts';
import { keyValuesOf, noted } from './session.ts';

const NOT_GIVEN: Value = '__unset__';

export function vaultFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'vault.read_secret',
      hasSecretReturn: true,
      summary: "Give a secret of Vault's key-value store, or one of its keys.",
      example: 'secret/shop/db password',
      params: {
        path: t.text,
        key: t.text.optional(),
        metadata: flag.default(false).about('Gives `data` and `metadata`, in version 2 of the store.'),
        default: anyValue(
          NOT_GIVEN,
          'What to give if the secret or the key does not exist. A refusal is still an error.',
        ),
      },
      async run({ path, key, ...bound }, context) {
        const { data, metadata } = await keyValuesOf(context).read(path, writtenPart(context, path));
        const found = key === undefined ? data : data?.get(key);
        if (found === undefined && bound.default !== NOT_GIVEN) return bound.default;
        if (found === undefined)
          throw new ExecutionError(`Vault has no ${data ? `key ${key} in the ` : ''}secret ${path}`);
        noted(context, found);
        return bound.metadata && metadata && key === undefined ? { data: found, metadata } : found;
      },
    }),
  ];
}
