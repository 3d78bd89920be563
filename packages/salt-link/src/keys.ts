import { createHash, hkdfSync, randomBytes } from 'node:crypto';
import type { KeyState } from '@muster/protocol';
import type { Plain } from '@muster/values';
import { Box, SECRET_BYTES } from './box.ts';
import { pack } from './codec.ts';
import type { SignIn } from './envelope.ts';
import type { SaltHost } from './host.ts';
import { type Algorithms, encryptFor } from './rsa.ts';

const REFUSALS = { pending: true, rejected: false, denied: false, full: 'full' };

/** The secrets of one run of the master. After a restart none fits, which makes each minion sign in again. */
export class Keys {
  /** All of Salt's minions have it, since a publish connection does not say whose it is. */
  readonly publishBox = new Box();
  readonly #seed = randomBytes(32);
  #publishKeySignature: Buffer | undefined;

  constructor(private readonly host: SaltHost) {}

  /**
   * The secret for one minion's requests. It is derived from the minion's key, so it is useless once that key is
   * removed.
   */
  requestBox(id: string, pem: string): Box {
    const context = createHash('sha256').update(`${id}\0${pem}`).digest();
    return new Box(Buffer.from(hkdfSync('sha256', this.#seed, '', context, SECRET_BYTES)));
  }

  answerSignIn(request: SignIn, pem: string, state: KeyState | 'full'): Buffer {
    const answer = state === 'accepted' ? this.#welcome(request, pem) : { ret: REFUSALS[state] };
    const load = pack({ ...answer, nonce: request.nonce });
    return pack({ enc: 'clear', load, sig: this.host.key.sign(load, request.sig_algo) });
  }

  /** Signed, and sealed with a secret of its own that only the minion's private key opens. */
  sealPillar(pillar: Plain, pem: string, nonce: string, algorithms: Algorithms): Buffer {
    const box = new Box();
    const key = encryptFor(pem, box.text, algorithms);
    const data = pack({ key, pillar, nonce });
    return pack({ key, pillar: box.seal({ data, sig: this.host.key.sign(data, algorithms.sig_algo) }) });
  }

  #welcome(request: SignIn, pem: string): Record<string, Plain | undefined> {
    const { key, publishPort } = this.host;
    const { text } = this.publishBox;
    this.#publishKeySignature ??= key.signShort(createHash('sha256').update(text).digest('hex'));
    // A minion that knows a master asks it to show that it has the private key.
    const challenge = request.token && key.decrypt(request.token, request);
    return {
      enc: 'pub',
      // Many releases compare this with their own copy, from which they have cut the last line feed.
      pub_key: key.publicPem.trimEnd(),
      publish_port: publishPort,
      aes: encryptFor(pem, text, request),
      sig: this.#publishKeySignature,
      session: encryptFor(pem, this.requestBox(request.id, pem).text, request),
      token: challenge && encryptFor(pem, challenge, request),
    };
  }
}
