import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '@muster/client';

const READ_PATIENCE_MS = 500;

/** Stands for a connection to one master. Each call goes to the next, passing over one that has a fault just now. */
export class AnyMaster {
  #turn = 0;

  constructor(private readonly masters) {}

  #next() {
    const well = this.masters.filter(({ isTroubled }) => !isTroubled);
    const choice = well.length > 0 ? well : this.masters;
    return choice[this.#turn++ % choice.length].connection;
  }

  call(name, params) {
    return this.#next().call(name, params);
  }

  start(name, params) {
    // Some jobs go to a master in trouble too, which must refuse them or see them through.
    const isBlind = (name === 'jobs.publish' || name === 'rollouts.start') && this.#turn % 4 === 0;
    return (isBlind ? this.masters[this.#turn++ % this.masters.length].connection : this.#next()).start(name, params);
  }

  /**
   * Takes each cursor to another master, and does not wait for one that has frozen. No master is asked twice at once,
   * which would bury one that is only slow.
   */
  async read(name, params, signal) {
    const asked = new Map();
    while (!signal?.aborted) {
      const connection = this.#next();
      const askAgain = async (error) => {
        if (!isOutage(error)) throw error;
        await sleep(50);
        asked.delete(connection);
      };
      if (!asked.has(connection)) asked.set(connection, connection.call(name, params).catch(askAgain));
      const answer = await Promise.race([...asked.values(), sleep(READ_PATIENCE_MS)]);
      if (answer) return answer;
    }
    return undefined;
  }
}
