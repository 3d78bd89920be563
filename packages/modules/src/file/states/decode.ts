import { createHash } from 'node:crypto';
import { absolutePath, hashFile, isFile } from '@muster/host';
import { defineState, hashType, optionalText, planSteps, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { str, t, traverse } from '@muster/values';
import { fromBase64 } from '../../hashutil/index.ts';

export function decodeState(): State {
  return defineState({
    name: 'file.decode',
    summary: 'Make sure a file holds what some base64 stands for.',
    params: {
      name: absolutePath,
      encoded_data: optionalText.unlisted(),
      contents_pillar: optionalText.about('The pillar key that holds the base64.'),
      encoding_type: t.oneOf(['base64']).default('base64'),
      checksum: hashType.default('md5').about('The hash by which a change is reported.'),
    },
    async plan({ name, encoded_data, contents_pillar: key, checksum }, { pillar }) {
      if (!encoded_data === (key === undefined)) return failed('Give one of encoded_data and contents_pillar');
      const encoded = key === undefined ? encoded_data : traverse(pillar, key);
      if (encoded === undefined || encoded === null || encoded === false)
        return failed(`There is no pillar key ${key}`);
      const bytes = fromBase64(str(encoded));
      const old = isFile(name) ? await hashFile(name, checksum) : null;
      const changes = { old, new: createHash(checksum).update(bytes).digest('hex') };
      if (changes.new === old) return unchanged(`${name} is as it should be`);
      return {
        ...planSteps(name, [{ verb: 'written', changes, apply: ({ host }) => host.rewriteFile(name, bytes) }]),
        previewsAside: old === null,
      };
    },
  });
}
