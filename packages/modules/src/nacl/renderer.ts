import { ExecutionError } from '@muster/host';
import { type Decrypter, type MinionRuntime, mapTexts, type NamedRenderer, revealed } from '@muster/runtime';
import { messageOf } from '@muster/values';
import { naclSettings, openBox } from './boxes.ts';

const BOX = /^NACL\[(.*)\]$/s;

/** Opens each text of a document that reads `NACL[...]`. */
function decrypter({ config, services }: MinionRuntime): Decrypter {
  return (input, { path }) =>
    mapTexts(input, (text, where) => {
      const box = BOX.exec(text.trim())?.[1];
      if (box === undefined) return text;
      try {
        return revealed(openBox(box, naclSettings(config, {})), services.secrets);
      } catch (cause) {
        throw new ExecutionError(`${path}: ${where} cannot be decrypted: ${messageOf(cause)}`, { cause });
      }
    });
}

export const naclRenderer: NamedRenderer = { name: 'nacl', stage: decrypter, decrypter };
