import { messageOf } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { ExecutionError } from '../errors.ts';
import { naclSettings, openBox } from '../nacl/boxes.ts';
import { type Decrypter, mapTexts, revealed } from './decrypt.ts';

const BOX = /^NACL\[(.*)\]$/s;

/** Opens each text of a document that reads `NACL[...]`. */
export function naclRenderer({ config, services }: MinionRuntime): Decrypter {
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
