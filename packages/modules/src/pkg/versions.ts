import { ExecutionError } from '@muster/host';
import { globMatch } from '@muster/values';

/** Gives -1, 0 or 1. */
export type VersionOrder = (a: string, b: string) => number;

export function withoutEpoch(version: string): string {
  return version.replace(/^\d+:/, '');
}

function partsOf(version: string): { epoch: string; upstream: string; release: string } {
  const [, epoch = '0', upstream = '', release = ''] = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(version) ?? [];
  return { epoch, upstream, release };
}

function order<T>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}

function compareDigits(a: string, b: string): number {
  return order(BigInt(a), BigInt(b));
}

/** A tilde sorts before the end of the text, and letters before other characters. */
function debianRank(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === '~') return -1;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

function compareDebianPart(a: string, b: string): number {
  const [left, right] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const [ours = '', theirs = ''] = [left[index], right[index]];
    let result = index % 2 ? compareDigits(ours, theirs) : 0;
    for (let at = 0; index % 2 === 0 && result === 0 && at < Math.max(ours.length, theirs.length); at++) {
      result = order(debianRank(ours[at]), debianRank(theirs[at]));
    }
    if (result !== 0) return result;
  }
  return 0;
}

export const compareDebian: VersionOrder = (a, b) => {
  const [left, right] = [partsOf(a), partsOf(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    compareDebianPart(left.upstream, right.upstream) ||
    compareDebianPart(left.release, right.release)
  );
};

/** In rising order: a tilde, the end of the text, a caret, letters, digits. */
function rpmRank(token: string): number {
  const special = ['~', '', '^'].indexOf(token);
  return special >= 0 ? special : 3 + Number(/\d/.test(token));
}

function compareRpmPart(a: string, b: string): number {
  const tokens = (text: string): string[] => text.match(/\d+|[a-z]+|[~^]/gi) ?? [];
  const [left, right] = [tokens(a), tokens(b)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const [ours = '', theirs = ''] = [left[index], right[index]];
    const result =
      order(rpmRank(ours), rpmRank(theirs)) || (/\d/.test(ours) ? compareDigits(ours, theirs) : order(ours, theirs));
    if (result !== 0) return result;
  }
  return 0;
}

/** A version without a release stands for all its releases. */
export const compareRpm: VersionOrder = (a, b) => {
  const [left, right] = [partsOf(a), partsOf(b)];
  return (
    compareDigits(left.epoch, right.epoch) ||
    compareRpmPart(left.upstream, right.upstream) ||
    (left.release && right.release ? compareRpmPart(left.release, right.release) : 0)
  );
};

export interface MatchOptions {
  /** By default the epoch counts only if the condition has one. */
  readonly ignoreEpoch?: boolean | undefined;
  /** Takes an exact version for a lower bound. */
  readonly allowUpdates?: boolean | undefined;
}

export const ACCEPTED_ORDERS: Readonly<Record<string, readonly number[]>> = {
  '<': [-1],
  '<=': [-1, 0],
  '=': [0],
  '==': [0],
  '!=': [-1, 1],
  '>=': [0, 1],
  '>': [1],
};

/** Reads `1.2-1`, `1.*`, `>=1.2` or several of those with commas between, all of which must hold. */
export function versionMatcher(
  wanted: string,
  compare: VersionOrder,
  { ignoreEpoch, allowUpdates }: MatchOptions = {},
): (version: string) => boolean {
  const texts = wanted.split(',');
  const conditions = texts.map((text) => {
    const [, written = '=', bound] = /^\s*([<>=!]=|[<>=])?\s*([^\s<>=!]+)\s*$/.exec(text) ?? [];
    if (bound === undefined) throw new ExecutionError(`${JSON.stringify(wanted)} is not a valid version`);
    const operator = allowUpdates && texts.length === 1 && written.startsWith('=') ? '>=' : written;
    const accepted = ACCEPTED_ORDERS[operator] ?? [];
    const read = (ignoreEpoch ?? !bound.includes(':')) ? withoutEpoch : (version: string) => version;
    return (version: string): boolean =>
      accepted.includes(globMatch(read(bound), read(version)) ? 0 : compare(read(version), read(bound)));
  });
  return (version) => conditions.every((holds) => holds(version));
}
