import { type ChildProcess, fork } from 'node:child_process';
import { ownProcessEnvironment } from '@muster/config';
import { encode } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { type Dict, dict, equals } from '@muster/values';

export const BEACON_ROLE = 'beacons';
const RESTART_MS = 5000;
const UPDATE_TIMEOUT_MS = 10_000;

/** What the process of the beacons tells the daemon: that it has taken a change, or how many events it cannot send. */
export type BeaconReport = { readonly kind: 'updated' } | { readonly kind: 'held-up'; readonly count: number };

/** Keeps one process running for the beacons, and none while there are none. A beacon that hangs holds up only that. */
export class BeaconKeeper {
  #beacons: Dict = dict();
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  /** Messages that the process has not yet said it has taken. */
  #unanswered = 0;
  /** Events that the process last said it could not send. */
  #heldUp = 0;
  #isStopped = false;

  constructor(private readonly parts: { readonly runtime: MinionRuntime; readonly jobProgram: string }) {}

  update(beacons: Dict): void {
    if (this.#isStopped || equals(beacons, this.#beacons)) return;
    this.#beacons = beacons;
    if (beacons.get('enabled') === false || [...beacons.keys()].every((name) => name === 'enabled')) this.#end();
    else if (this.#child) this.#passOn(this.#child);
    else this.#begin();
  }

  stop(): void {
    this.#isStopped = true;
    this.#end();
  }

  /** A new process would forget what the other beacons have seen, so only one that hangs is replaced. */
  #passOn(child: ChildProcess): void {
    this.#send(child);
    this.#restart ??= setTimeout(() => {
      this.parts.runtime.log.error('The process of the beacons hangs, and will be started again');
      this.#begin();
    }, UPDATE_TIMEOUT_MS);
  }

  #send(child: ChildProcess): void {
    const { config, grains } = this.parts.runtime;
    this.#unanswered++;
    if (child.connected) child.send(encode({ opts: config.opts, grains, beacons: this.#beacons }), () => {});
  }

  #begin(): void {
    this.#end();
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
    child.on('message', (report: BeaconReport) => {
      if (this.#child !== child) return;
      if (report.kind === 'held-up') this.#heldUp = report.count;
      else if (--this.#unanswered === 0) this.#cancelRestart();
    });
    this.#send(child);
  }

  #cancelRestart(): void {
    clearTimeout(this.#restart);
    this.#restart = undefined;
  }

  #end(): void {
    this.#cancelRestart();
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
    if (this.#heldUp > 0)
      this.parts.runtime.log.error(
        `About ${this.#heldUp} beacon events that waited for the master ended with their process`,
      );
    [this.#heldUp, this.#unanswered] = [0, 0];
  }
}
