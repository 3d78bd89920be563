const MIB = 1024 * 1024;

export const INTAKE_LIMITS = {
  /** Shared out in steps. New messages get a share only while half of it is free, so that those under way can finish. */
  sharedBytes: 128 * MIB,
  stepBytes: MIB / 2,
  /** Messages that go on to their end when the shared room is used up. */
  lanes: 8,
  /** No further lane opens while this much is held. */
  laneBytes: 256 * MIB,
  tickMs: 1000,
  /** A sender that has room, and sends nothing for this many ticks while others wait, is closed. */
  idleTicks: 30,
};
export type IntakeLimits = typeof INTAKE_LIMITS;

export interface Sender {
  readonly id: string;
  /** It has room again, and is to be given the credit that was held back. */
  resume(): void;
  onIdle(): void;
}

/** The room of one large message, from its first parts until it has been answered. */
export interface Room {
  readonly sender: Sender;
  bytes: number;
  state: 'arriving' | 'waiting' | 'whole';
  idleTicks: number;
}

/**
 * Bounds what all minions together have under way to the master in large messages, by holding their credit back. Heartbeats
 * need no credit, so a minion that waits here stays present.
 *
 * A message does not say how long it is, so the shared room can fill with unfinished ones. The oldest then gets a lane, in
 * which it may grow to its end. Each tick in which the lanes have not cleared opens another, for a different minion, so that
 * one on a slow link holds nobody up for long.
 */
export class Intake {
  /** Oldest first. */
  readonly #rooms = new Set<Room>();
  readonly #lanes = new Set<Room>();
  #bytes = 0;
  #mayOpenLane = true;
  #ticker: NodeJS.Timeout | undefined;

  constructor(private readonly limits: IntakeLimits = INTAKE_LIMITS) {}

  open(sender: Sender): Room {
    const room: Room = { sender, bytes: 0, state: 'arriving', idleTicks: 0 };
    this.#rooms.add(room);
    return room;
  }

  /** Whether a message of which `bytes` have arrived may go on. If not, its sender is resumed later. */
  allows(room: Room, bytes: number): boolean {
    room.idleTicks = 0;
    if (room.state === 'waiting') return false;
    if (bytes < room.bytes || this.#widen(room)) return true;
    room.state = 'waiting';
    this.#ticker ??= setInterval(() => this.#tick(), this.limits.tickMs).unref();
    return false;
  }

  release(room: Room): void {
    if (!this.#rooms.delete(room)) return;
    this.#bytes -= room.bytes;
    this.#lanes.delete(room);
    this.#resumeWaiting();
  }

  get #hasFreeLane(): boolean {
    const { size } = this.#lanes;
    return size === 0 || (this.#mayOpenLane && size < this.limits.lanes && this.#bytes < this.limits.laneBytes);
  }

  #widen(room: Room): boolean {
    const { sharedBytes, stepBytes } = this.limits;
    if (!this.#lanes.has(room) && this.#bytes >= (room.bytes > 0 ? sharedBytes : sharedBytes / 2)) {
      if (!this.#hasFreeLane || [...this.#lanes].some(({ sender }) => sender.id === room.sender.id)) return false;
      this.#lanes.add(room);
      this.#mayOpenLane = false;
    }
    room.bytes += stepBytes;
    this.#bytes += stepBytes;
    return true;
  }

  #resumeWaiting(): void {
    for (const room of this.#rooms) {
      if (room.state !== 'waiting') continue;
      if (this.#widen(room)) {
        room.state = 'arriving';
        room.sender.resume();
      } else if (!this.#hasFreeLane) return;
    }
  }

  #tick(): void {
    const rooms = [...this.#rooms];
    if (!rooms.some(({ state }) => state === 'waiting')) {
      clearInterval(this.#ticker);
      this.#ticker = undefined;
      return;
    }
    this.#mayOpenLane = true;
    this.#resumeWaiting();
    for (const room of rooms)
      if (room.state === 'arriving' && ++room.idleTicks > this.limits.idleTicks) room.sender.onIdle();
  }
}
