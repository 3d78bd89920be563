// A rollout is a job whose minions begin as `waiting`, with its options in the job itself. The rest of what it has to
// remember is in the store's marks: a head, a mark for each group of minions that was started, and one for each minion
// that has left its slot. So a step costs the same in a fleet of any size. Every step replaces the head, which is how
// two masters notice each other.
import type { HaltReason } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { keepingMark } from '../store/retention/needs.ts';
import type { Store, Write } from '../store/store.ts';

export const VERSION = 1;
const HEADS = 'rollout';
const TURNS_PER_READ = 100;

export interface Halt {
  readonly reason: HaltReason;
  readonly detail: string;
}

export interface Head {
  readonly version: number;
  /** The number of minions that were present at the start, of which shares are taken. */
  readonly present: number;
  readonly turns: number;
  /** In milliseconds since 1970. */
  readonly progressAt: number;
  readonly isPaused?: boolean;
  readonly halt?: Halt;
  readonly isEnded?: boolean;
}

/** The minions of one group, each with the instance of its daemon as its turn came. */
export type Turn = [id: string, instance: string | null][];

/** How a minion that has run the job, or may have, left its slot. */
export interface Exit {
  readonly hasReturned: boolean;
  /** Its state run never began. */
  readonly isUnchanged?: boolean;
  readonly failure?: string | undefined;
}

/** By minion, the values of the grain of `one_per`. A minion that lacks it is not listed. */
export type Groups = Map<string, string[]>;

/** The rollout whose head this mark is, if it is one. */
export function jidOfHead(mark: string): string | undefined {
  return mark.startsWith(`${HEADS} `) ? mark.slice(HEADS.length + 1) : undefined;
}

function headIn(text: string): Head {
  const head: Head = JSON.parse(text);
  if (head.version !== VERSION) throw new MusterError('NOT_SUPPORTED', 'The rollout was stored by a later release');
  return head;
}

export async function readHeads(store: Pick<Store, 'marks'>): Promise<Map<string, Head>> {
  return new Map([...(await store.marks(HEADS))].map(([name, text]) => [jidOfHead(name) ?? '', headIn(text)]));
}

export class RolloutRecord {
  constructor(
    private readonly store: Pick<Store, 'mark' | 'marks'>,
    readonly jid: string,
  ) {}

  async head(): Promise<Head | undefined> {
    const text = await this.store.mark(`${HEADS} ${this.jid}`);
    return text === undefined ? undefined : headIn(text);
  }

  /** The store refuses the transaction if the head is no longer `before`. */
  headWrite(head: Head, before: Head | undefined): Write {
    const value = JSON.stringify(head);
    return { op: 'mark', name: `${HEADS} ${this.jid}`, value, before: { value: before && JSON.stringify(before) } };
  }

  async groups(): Promise<Groups> {
    return new Map(JSON.parse((await this.store.mark(this.#name('groups'))) ?? '[]'));
  }

  groupsWrite(groups: Groups): Write {
    return this.#write('groups', [...groups]);
  }

  /** A page of those after the first `after`. */
  async turns(after: number): Promise<Turn[]> {
    const turns: Turn[] = [];
    while (turns.length < TURNS_PER_READ) {
      const text = await this.store.mark(this.#name(`turn ${after + turns.length}`));
      if (text === undefined) break;
      turns.push(JSON.parse(text));
    }
    return turns;
  }

  turnWrite(index: number, turn: Turn): Write {
    return this.#write(`turn ${index}`, turn);
  }

  async instances(): Promise<Map<string, string | null>> {
    return new Map([...(await this.#all<Turn>('turn')).values()].flat());
  }

  exits(): Promise<Map<string, Exit>> {
    return this.#all('exit');
  }

  exitWrite(id: string, exit: Exit): Write {
    return this.#write(`exit ${id}`, exit);
  }

  async removal(): Promise<Write[]> {
    const names = [...(await this.store.marks(`${HEADS}/${this.jid}`)).keys(), `${HEADS} ${this.jid}`];
    return [
      ...names.map((name): Write => ({ op: 'mark', name, value: undefined })),
      keepingMark('rollout', this.jid, 0),
    ];
  }

  #name(part: string): string {
    return `${HEADS}/${this.jid} ${part}`;
  }

  #write(part: string, value: unknown): Write {
    return { op: 'mark', name: this.#name(part), value: JSON.stringify(value) };
  }

  async #all<T>(kind: string): Promise<Map<string, T>> {
    const word = this.#name(kind);
    const marks = await this.store.marks(word);
    return new Map([...marks].map(([name, text]) => [name.slice(word.length + 1), JSON.parse(text)]));
  }
}
