import { type ChildProcess, fork } from 'node:child_process';
import { ownProcessEnvironment } from '@muster/config';
import type { MinionRuntime } from '@muster/modules';
import { encode } from '@muster/protocol';
import { type Dict, dict, equals } from '@muster/values';

export const BEACON_ROLE = 'beacons';
const RESTART_MS = 5000;

/** Keeps one process running for the beacons, and none while there are none. A beacon that hangs holds up only that. */
export class BeaconKeeper {
  #beacons: Dict = dict();
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  /** Events that the process last said it could not send. */
  #heldUp = 0;
  #isStopped = false;

  constructor(private readonly parts: { readonly runtime: MinionRuntime; readonly jobProgram: string }) {}

  update(beacons: Dict): void {
    if (this.#isStopped || equals(beacons, this.#beacons)) return;
    this.#beacons = beacons;
    this.#end();
    if (beacons.get('enabled') !== false && [...beacons.keys()].some((name) => name !== 'enabled')) this.#begin();
  }

  stop(): void {
    this.#isStopped = true;
    this.#end();
  }

  #begin(): void {
    const { runtime, jobProgram } = this.parts;
    const child = fork(jobProgram, [BEACON_ROLE], {
      env: ownProcessEnvironment(),
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child = child;
    const onEnd = (): void => {
      if (this.#child !== child) return;
      runtime.log.error('The process of the beacons has ended, and will be started again');
      this.#end();
      this.#restart = setTimeout(() => this.#begin(), RESTART_MS);
    };
    child.on('error', onEnd).on('exit', onEnd);
    child.on('message', (count) => {
      if (this.#child === child) this.#heldUp = Number(count);
    });
    if (child.connected)
      child.send(encode({ opts: runtime.config.opts, grains: runtime.grains, beacons: this.#beacons }), () => {});
  }

  #end(): void {
    clearTimeout(this.#restart);
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
    if (this.#heldUp > 0)
      this.parts.runtime.log.error(
        `About ${this.#heldUp} beacon events that waited for the master ended with their process`,
      );
    this.#heldUp = 0;
  }
}
