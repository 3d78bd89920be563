import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { ExecutionError } from '@muster/host';
import { type Decrypter, type MinionRuntime, mapTexts, type NamedRenderer, revealed } from '@muster/runtime';

const MESSAGE_START = '-----BEGIN PGP MESSAGE-----';
const MESSAGE = /(-----BEGIN PGP MESSAGE-----.*?-----END PGP MESSAGE-----)/s;
const TIMEOUT_MS = 30_000;

async function decrypt({ config, host }: MinionRuntime, message: string, where: string): Promise<Buffer> {
  const keyring = config.gpg_keydir ?? join(config.config_dir, 'gpgkeys');
  const { retcode, stdout, stderr } = await host.runProcess({
    argv: ['gpg', '--homedir', keyring, '--batch', '--no-tty', '--quiet', '--decrypt'],
    // A message on one line has its line breaks written out.
    stdin: message.replaceAll('\\n', '\n'),
    timeoutMs: TIMEOUT_MS,
  });
  if (retcode === 0) return stdout;
  const reason = stderr.toString().trim().split('\n').at(-1);
  throw new ExecutionError(`${where} cannot be decrypted with the keys in ${keyring}: ${reason}`);
}

/** Decrypts each PGP message in the texts of a document. One that cannot be fails the file, and is never passed on. */
function decrypter(runtime: MinionRuntime): Decrypter {
  const { secrets } = runtime.services;
  return (input, { path }) =>
    mapTexts(input, async (text, where) => {
      const pieces = text.split(MESSAGE);
      if (pieces.some((piece, position) => position % 2 === 0 && piece.includes(MESSAGE_START))) {
        throw new ExecutionError(`${path}: ${where} cannot be decrypted: its PGP message has no end`);
      }
      if (pieces.length === 1) return text;
      // The line break that a block scalar puts after a message is not part of the secret.
      if (pieces.length === 3 && pieces[0]?.trim() === '' && pieces[2]?.trim() === '') {
        return revealed(await decrypt(runtime, pieces[1] ?? '', `${path}: ${where}`), secrets);
      }
      const parts: Buffer[] = [];
      for (const [position, piece] of pieces.entries()) {
        const isMessage = position % 2 === 1;
        parts.push(
          Buffer.from(isMessage ? revealed(await decrypt(runtime, piece, `${path}: ${where}`), secrets) : piece),
        );
      }
      const whole = Buffer.concat(parts);
      return isUtf8(whole) ? whole.toString() : whole;
    });
}

export const gpgRenderer: NamedRenderer = { name: 'gpg', stage: decrypter, decrypter };
