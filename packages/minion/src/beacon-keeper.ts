import { type ChildProcess, fork } from 'node:child_process';
import { ownProcessEnvironment } from '@muster/config';
import { type CustomCatalog, revisionOf } from '@muster/custom';
import { killProcessTree } from '@muster/host';
import { type CompiledPillar, encode } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { type Dict, dict, equals } from '@muster/values';

export const BEACON_ROLE = 'beacons';
const RESTART_MS = 5000;
const UPDATE_TIMEOUT_MS = 10_000;

/** What the process of the beacons tells the daemon: that it has taken a change, or how many events it cannot send. */
export type BeaconReport = { readonly kind: 'updated' } | { readonly kind: 'held-up'; readonly count: number };

export interface BeaconKeeperParts {
  readonly runtime: MinionRuntime;
  readonly catalog: CustomCatalog;
  readonly jobProgram: string;
  heldPillar(): CompiledPillar | undefined;
}

/** Keeps one process running for the beacons, and none while there are none. A beacon that hangs holds up only that. */
export class BeaconKeeper {
  #beacons: Dict = dict();
  /** What else a custom beacon depends on. */
  #inputs: unknown[] = [];
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  /** Messages that the process has not yet said it has taken. */
  #unanswered = 0;
  /** Events that the process last said it could not send. */
  #heldUp = 0;
  #isStopped = false;

  constructor(private readonly parts: BeaconKeeperParts) {}

  update(beacons: Dict): void {
    const { runtime, catalog, heldPillar } = this.parts;
    const inputs = [runtime.grains, heldPillar(), revisionOf(catalog, 'beacons')];
    const isSame = equals(beacons, this.#beacons) && inputs.every((input, index) => input === this.#inputs[index]);
    if (this.#isStopped || isSame) return;
    [this.#beacons, this.#inputs] = [beacons, inputs];
    const isIdle = beacons.get('enabled') === false || [...beacons.keys()].every((name) => name === 'enabled');
    if (isIdle) this.#release();
    else if (this.#child) this.#passOn(this.#child);
    else this.#begin();
  }

  stop(): void {
    this.#isStopped = true;
    this.#release();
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
    const surroundings = { opts: config.opts, grains, pillar: this.parts.heldPillar() };
    if (child.connected) child.send(encode({ surroundings, beacons: this.#beacons }), () => {});
  }

  #begin(): void {
    this.#end();
    const { runtime, jobProgram } = this.parts;
    const child = fork(jobProgram, [BEACON_ROLE, String(process.pid)], {
      detached: true,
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
    const pid = this.#child?.pid;
    if (pid !== undefined) killProcessTree(pid, 'SIGKILL');
    this.#forget();
  }

  /** The process gets a moment in which to close its beacons. */
  #release(): void {
    const child = this.#child;
    this.#forget();
    if (child?.connected) child.disconnect();
    const timer = setTimeout(() => child?.kill('SIGKILL'), UPDATE_TIMEOUT_MS).unref();
    child?.once('exit', () => clearTimeout(timer)).unref();
  }

  #forget(): void {
    this.#cancelRestart();
    this.#child = undefined;
    if (this.#heldUp > 0)
      this.parts.runtime.log.error(
        `About ${this.#heldUp} beacon events that waited for the master ended with their process`,
      );
    [this.#heldUp, this.#unanswered] = [0, 0];
  }
}
