import type { Socket } from 'node:net';
import { isOwner } from './accounts.ts';

/** Counts the connections of each user to a socket that all can open. Others cannot crowd the master's owner out. */
export class Quota {
  readonly #byUser = new Map<number, Map<Socket, number>>();
  #count = 0;

  constructor(private readonly limits: { readonly each: number; readonly all: number }) {}

  /** Gives the user's open connections, with a number for the caller to keep on each. Nothing if there is no room. */
  admit(socket: Socket, uid: number): Map<Socket, number> | undefined {
    const own = this.#byUser.get(uid) ?? new Map<Socket, number>();
    if (own.size >= this.limits.each || (this.#count >= this.limits.all && !isOwner(uid))) return undefined;
    this.#byUser.set(uid, own.set(socket, 0));
    this.#count++;
    socket.on('close', () => {
      this.#count--;
      own.delete(socket);
      if (own.size === 0) this.#byUser.delete(uid);
    });
    return own;
  }
}
