// The key ring says which public key may use which minion id. An id has one key that is pending, accepted or rejected,
// and may also have a denied one, which is the latest other key that claimed the id. `signing-policy.ts` decides
// whether a new key is accepted or rejected without an operator. Each change is stored before it takes effect. The
// master's own key pairs are in `master-keys.ts`.
import { isSaltKey, type KeyAction, type KeyEntry, type KeyState, tags } from '@muster/protocol';
import { compareText, type Dict } from '@muster/values';
import { type Actor, keyRow } from '../audit/entries.ts';
import type { EventBus } from '../events/bus.ts';
import type { KeyChange, KeysOfId, Store, Write } from '../store/store.ts';
import { Turns } from '../store/turns.ts';
import type { SeededKeys } from './seeded-keys.ts';
import type { Decision } from './signing-policy.ts';

export interface KeyRingParts {
  readonly store: Store;
  readonly bus: EventBus;
  readonly seeded: SeededKeys;
  readonly decide: (id: string, grains?: Dict) => Decision;
  readonly maxPending: number;
}

/** `before` and `after` are the id's own key; a denied one is never reported. */
export type KeyListener = (id: string, before: KeyEntry | undefined, after: KeyEntry | undefined) => void;

/** What a minion showed with its key, and who is said to have decided on it if not the master. */
export interface Application {
  readonly grains?: Dict | undefined;
  readonly by?: Actor;
}

const ACTIONS = { accepted: 'accept', rejected: 'reject', pending: 'pend', denied: 'deny' };

/** The master acts by itself, for the named reason. */
const masterBy = (reason: string): Actor => ({ user: 'master', origin: reason });

/** Holds the id's open invitation, which ends with any decision on its key. */
export const invitationMark = (id: string): string => `invitation ${id}`;

function placeOf(state: KeyState): keyof KeysOfId {
  return state === 'denied' ? 'denied' : 'own';
}

export class KeyRing {
  readonly #keys = new Map<string, KeyEntry>();
  /** The latest other key that claimed an id. */
  readonly #denied = new Map<string, KeyEntry>();
  readonly #turns = new Turns();
  readonly #listeners: KeyListener[] = [];
  #pendingCount = 0;

  constructor(
    private readonly parts: KeyRingParts,
    stored: readonly KeyEntry[],
  ) {
    for (const entry of stored) this.#tableOf(entry.state).set(entry.id, entry);
    this.#pendingCount = stored.filter(({ state }) => state === 'pending').length;
    parts.store.onCommit(({ keys }) => {
      for (const change of keys) this.#take(change);
    });
  }

  get size(): number {
    return this.#keys.size;
  }

  onChange(listener: KeyListener): void {
    this.#listeners.push(listener);
  }

  /** With `pem`, whether that very key is the accepted one. */
  isAccepted(id: string, pem?: string): boolean {
    const entry = this.#keys.get(id);
    return entry?.state === 'accepted' && (pem === undefined || entry.pem === pem);
  }

  /** The id's accepted key, if it is a Salt minion's. */
  saltKeyOf(id: string): string | undefined {
    const entry = this.#keys.get(id);
    return entry?.state === 'accepted' && isSaltKey(entry.pem) ? entry.pem : undefined;
  }

  /** The id's key, whether it is accepted, pending or rejected. */
  keyOf(id: string): KeyEntry | undefined {
    return this.#keys.get(id);
  }

  /** Runs a decision on the id while its keys stand still. It runs again if another master overtakes its write. */
  inTurn<T>(id: string, decide: () => Promise<T>): Promise<T> {
    return this.#turns.take(id, async () => {
      await this.#adoptSeeded(id);
      return decide();
    });
  }

  /** Why no invitation can give this id a key, if none can. */
  objectionToInviting(id: string): string | undefined {
    const state = this.#keys.get(id)?.state;
    if (state === 'accepted' || state === 'rejected') return `The key of ${id} is ${state} already. Delete it first`;
    return this.parts.decide(id).state === 'rejected' ? `autoreject_file lists ${id}` : undefined;
  }

  /** Only within `inTurn`. Whoever holds the id as a pending key was not invited, and loses it. */
  acceptInvited(id: string, pem: string, by: Actor, ...alongside: Write[]): Promise<void> {
    const denied = this.#denied.get(id);
    const event = this.parts.bus.event(tags.key, { result: true, act: 'accept', id });
    return this.#replace(denied?.pem === pem ? [denied] : [], { id, state: 'accepted', pem }, by, [
      ...alongside,
      event,
    ]);
  }

  /** Gives false if the id has a key already. */
  add(entry: KeyEntry, by: Actor): Promise<boolean> {
    return this.#turns.take(entry.id, async () => {
      if (this.#keys.has(entry.id)) return false;
      await this.#replace([], entry, by);
      return true;
    });
  }

  /** Accepts `pem` in place of `former`, if that is still the accepted key. It is the same machine, and keeps its mine. */
  swap(id: string, former: string, pem: string, ...alongside: Write[]): Promise<void> {
    return this.#turns.take(id, async () => {
      const denied = this.#denied.get(id);
      if (this.isAccepted(id, former))
        await this.#replace(
          denied?.pem === pem ? [denied] : [],
          { id, state: 'accepted', pem },
          masterBy('conversion'),
          alongside,
          true,
        );
    });
  }

  acceptedIds(): string[] {
    return [...this.#keys.keys()].filter((id) => this.isAccepted(id)).sort(compareText);
  }

  async list(): Promise<KeyEntry[]> {
    await this.adoptSeededKeys();
    return [...this.#keys.values(), ...this.#denied.values()].sort((a, b) => compareText(a.id, b.id));
  }

  async adoptSeededKeys(): Promise<void> {
    await Promise.all(this.parts.seeded.ids().map((id) => this.#turns.take(id, () => this.#adoptSeeded(id))));
  }

  /** Judges a key whose holder has just proved it. `full` means that there is no room for another pending key. */
  admit(id: string, pem: string, { grains, by }: Application = {}): Promise<KeyState | 'full'> {
    return this.#turns.take(id, async () => {
      if (!this.isAccepted(id, pem)) await this.#adoptSeeded(id);
      const known = this.#keys.get(id);
      if (known?.state === 'rejected') return 'rejected';
      if (known && known.pem !== pem) {
        if (this.#denied.get(id)?.pem !== pem)
          await this.#replace([], { id, state: 'denied', pem }, masterBy('sign-in'));
        return 'denied';
      }
      if (known?.state === 'accepted') return 'accepted';
      const { state, rule } = this.parts.decide(id, grains);
      if (!known && state !== 'accepted' && this.#pendingCount >= this.parts.maxPending) return 'full';
      if (state !== known?.state) await this.#replace([], { id, state, pem }, by ?? masterBy(rule));
      return state;
    });
  }

  /** Gives the entries that changed, in their new state. One that is no longer as it was listed is left alone. */
  async change(action: KeyAction, entries: readonly KeyEntry[], by: Actor): Promise<KeyEntry[]> {
    const changed = await Promise.all(
      entries.map((entry) => this.#turns.take(entry.id, () => this.#changeOne(action, entry, by))),
    );
    return changed.filter((entry) => entry !== undefined);
  }

  async #changeOne(action: KeyAction, entry: KeyEntry, by: Actor): Promise<KeyEntry | undefined> {
    const { id, state, pem } = entry;
    const current = this.#tableOf(state).get(id);
    if (current?.state !== state || current.pem !== pem) return undefined;
    const next: KeyEntry | undefined =
      action === 'delete' ? undefined : { id, pem, state: action === 'accept' ? 'accepted' : 'rejected' };
    if (next?.state === state) return undefined;
    // Rejecting an impostor must not take the id from the minion that holds it.
    const isImpostor = action === 'reject' && state === 'denied' && this.#keys.has(id);
    if (state !== 'denied' || action === 'accept') this.parts.seeded.remove(id);
    const event = this.parts.bus.event(tags.key, { result: true, act: action, id });
    await this.#replace([current], isImpostor ? undefined : next, by, [event]);
    return next ?? entry;
  }

  async #adoptSeeded(id: string): Promise<void> {
    const pem = this.parts.seeded.pemOf(id);
    if (pem === undefined) return;
    const denied = this.#denied.get(id);
    if (!this.isAccepted(id, pem))
      await this.#replace(denied?.pem === pem ? [denied] : [], { id, state: 'accepted', pem }, masterBy('pki_dir'));
    // Another master could not remove the file when it deletes the key.
    if (this.parts.store.cluster) this.parts.seeded.remove(id);
  }

  async #replace(
    removed: readonly KeyEntry[],
    added: KeyEntry | undefined,
    by: Actor,
    events: readonly Write[] = [],
    keepsMine = false,
  ): Promise<void> {
    const id = added?.id ?? removed[0]?.id ?? '';
    const before = { own: this.#keys.get(id), denied: this.#denied.get(id) };
    const after = { ...before };
    for (const { state } of removed) after[placeOf(state)] = undefined;
    if (added) after[placeOf(added.state)] = added;
    const rows = added ? [keyRow(ACTIONS[added.state], added, by)] : removed.map((key) => keyRow('delete', key, by));
    // Any stranger can have a key pending or denied, which must not push the decisions on keys out of the trail.
    const pool = added?.state === 'pending' || added?.state === 'denied' ? { pool: 'refusals' } : {};
    const audit = rows.map((row): Write => ({ op: 'audit', ...row, ...pool }));
    const isDecided = added?.state === 'accepted' || added?.state === 'rejected';
    const ended: Write[] = isDecided ? [{ op: 'mark', name: invitationMark(id), value: undefined }] : [];
    await this.parts.store.write([{ op: 'keys', id, before, after }, ...audit, ...events, ...ended]);
    // Grains belong to the machine that held the key, not to the id.
    if (before.own?.state === 'accepted' && after.own !== before.own)
      this.parts.store.record([{ op: 'forgetMinion', id, keepsMine }]);
  }

  #take({ id, after: { own: after, denied } }: KeyChange): void {
    const before = this.#keys.get(id);
    for (const [table, entry] of [
      [this.#keys, after],
      [this.#denied, denied],
    ] as const) {
      if (entry) table.set(id, entry);
      else table.delete(id);
    }
    if (after?.state === before?.state && after?.pem === before?.pem) return;
    this.#pendingCount += Number(after?.state === 'pending') - Number(before?.state === 'pending');
    for (const listener of this.#listeners) listener(id, before, after);
  }

  #tableOf(state: KeyState): Map<string, KeyEntry> {
    return state === 'denied' ? this.#denied : this.#keys;
  }
}
