import { createHash } from 'node:crypto';
import { keyFromPem, keyToPem, tags } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { Store } from '../store/store.ts';
import type { KeyRing } from './key-ring.ts';

const VOUCHER_MS = 3_600_000;

const digestOf = (...parts: string[]): string => createHash('sha256').update(parts.join('\0')).digest('hex');
const voucherMark = (id: string): string => `successor ${id}`;
const retiredMark = (id: string, pem: string): string => `converted ${digestOf(id, pem)}`;

/** A Salt minion's key stays good until the key that it has vouched for signs in, so a conversion that fails can go back. */
export class Conversions {
  constructor(
    private readonly store: Store,
    private readonly keyRing: KeyRing,
    private readonly bus: EventBus,
    private readonly clock: Clock,
  ) {}

  async vouch(id: string, text: string): Promise<void> {
    const [former, key] = [this.keyRing.saltKeyOf(id), keyFromPem('PUBLIC', text)];
    if (!former || !key)
      throw new MusterError('INVALID_KEY', "The key to convert to is not the public key of one of Muster's minions");
    const value = `${digestOf(former, keyToPem('PUBLIC', key))} ${this.clock.wall() + VOUCHER_MS}`;
    await this.store.write([{ op: 'mark', name: voucherMark(id), value }]);
  }

  /** The id's accepted Salt key, if that key has named `pem` as its successor. */
  async voucherOf(id: string, pem: string): Promise<string | undefined> {
    const former = this.keyRing.saltKeyOf(id);
    if (!former) return undefined;
    const [digest, until] = (await this.store.mark(voucherMark(id)))?.split(' ') ?? [];
    return digest === digestOf(former, pem) && this.clock.wall() <= Number(until) ? former : undefined;
  }

  /** For a daemon that has just proved `pem`, for which `former` has vouched. */
  async complete(id: string, former: string, pem: string): Promise<void> {
    await this.keyRing.swap(
      id,
      former,
      pem,
      { op: 'mark', name: voucherMark(id), value: undefined },
      { op: 'mark', name: retiredMark(id, former), value: '' },
      this.bus.event(tags.converted(id), { id }),
    );
  }

  /** This outlasts the id's new key, so that neither `auto_accept` nor an import can bring the old one back. */
  async isRetired(id: string, pem: string): Promise<boolean> {
    return (await this.store.mark(retiredMark(id, pem))) !== undefined;
  }
}
