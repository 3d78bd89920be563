// An invitation lets one machine have its key accepted under one id, once and for a limited time. The store has only a
// hash of the token. Using it removes it in the transaction that accepts the key, and that transaction is refused if
// another master has touched the invitation or the id's keys meanwhile.
import { createHash, randomBytes } from 'node:crypto';
import { isSameSecret } from '@muster/access';
import { tags } from '@muster/protocol';
import { type Infer, MusterError, parseJson, t } from '@muster/values';
import type { Audit } from '../audit/audit.ts';
import { type Actor, auditRow } from '../audit/entries.ts';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { Store, Write } from '../store/store.ts';
import { invitationMark, type KeyRing } from './key-ring.ts';

const VERSION = 1;
const TOKEN_BYTES = 20;

/** `expires` is in milliseconds since 1970. */
const invitation = t.record({ version: t.int, id: t.string, hash: t.string, expires: t.number, user: t.string });
export type Invitation = Infer<typeof invitation>;

export interface InvitationParts {
  readonly store: Pick<Store, 'mark' | 'marks' | 'write'>;
  readonly keyRing: Pick<KeyRing, 'inTurn' | 'isAccepted' | 'objectionToInviting' | 'acceptInvited'>;
  readonly audit: Pick<Audit, 'record'>;
  readonly bus: Pick<EventBus, 'event'>;
  readonly clock: Pick<Clock, 'wall'>;
}

const hashOf = (id: string, token: string): string => createHash('sha256').update(`${id}\0${token}`).digest('hex');
const readInvitation = (stored: string): Invitation => invitation.read(parseJson(stored));
const removal = (id: string, stored: string): Write => ({
  op: 'mark',
  name: invitationMark(id),
  value: undefined,
  before: { value: stored },
});

export class Invitations {
  constructor(private readonly parts: InvitationParts) {}

  /** It replaces an earlier one for the id. The token is given only here. */
  issue(id: string, seconds: number, by: Actor): Promise<{ token: string; expires: number }> {
    const { store, keyRing, clock } = this.parts;
    return keyRing.inTurn(id, async () => {
      const objection = keyRing.objectionToInviting(id);
      if (objection) throw new MusterError('INVITATION_REFUSED', objection);
      const [token, expires] = [randomBytes(TOKEN_BYTES).toString('hex'), Math.round(clock.wall() + seconds * 1000)];
      const value = JSON.stringify({ version: VERSION, id, hash: hashOf(id, token), expires, user: by.user });
      const entry = auditRow('key', by, { action: 'invite', expires: new Date(expires).toISOString(), minions: [id] });
      await store.write([
        { op: 'mark', name: invitationMark(id), value },
        { op: 'audit', ...entry },
        this.#event(id, 'invite', by),
      ]);
      return { token, expires };
    });
  }

  /** Those that can still be used. It removes the others. */
  async list(): Promise<Invitation[]> {
    const all = [...(await this.parts.store.marks('invitation')).values()].map(readInvitation);
    const isOpen = ({ expires }: Invitation): boolean => expires > this.parts.clock.wall();
    await Promise.all(all.filter((each) => !isOpen(each)).map((each) => this.#remove(each)));
    return all.filter(isOpen);
  }

  /** Gives false if it has been used or replaced since it was listed. */
  revoke(listed: Invitation, by: Actor): Promise<boolean> {
    const entry = auditRow('key', by, { action: 'revoke', minions: [listed.id] });
    return this.#remove(listed, { op: 'audit', ...entry }, this.#event(listed.id, 'revoke', by));
  }

  /** For a minion that has just proved `pem`. Says whether that key is accepted now. */
  redeem(id: string, pem: string, token: string): Promise<boolean> {
    const { store, keyRing, clock, audit } = this.parts;
    const refuse = (reason: string): false => {
      audit.record({ kind: 'refusal', user: '', origin: 'invitation', action: 'join', reason, minions: [id] });
      return false;
    };
    return keyRing.inTurn(id, async () => {
      // It has missed the answer to its first try.
      if (keyRing.isAccepted(id, pem)) return true;
      const stored = await store.mark(invitationMark(id));
      if (stored === undefined) return refuse('There is no invitation for this id');
      const { version, hash, expires, user } = readInvitation(stored);
      if (version !== VERSION || !isSameSecret(hash, hashOf(id, token))) return refuse('The token is wrong');
      const objection = expires > clock.wall() ? keyRing.objectionToInviting(id) : 'The invitation has expired';
      if (objection) return refuse(objection);
      await keyRing.acceptInvited(id, pem, { user, origin: 'invitation' }, removal(id, stored));
      return true;
    });
  }

  #event(id: string, act: 'invite' | 'revoke', { user }: Actor): Write {
    return this.parts.bus.event(tags.invitation, { id, act, user });
  }

  #remove({ id, hash }: Invitation, ...alongside: Write[]): Promise<boolean> {
    const { store, keyRing } = this.parts;
    return keyRing.inTurn(id, async () => {
      const stored = await store.mark(invitationMark(id));
      if (stored === undefined || readInvitation(stored).hash !== hash) return false;
      await store.write([removal(id, stored), ...alongside]);
      return true;
    });
  }
}
