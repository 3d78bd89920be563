import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import type { Fleet } from './fleet.ts';

let scenes = 0;

/** A command that logs each minion's start and end, and holds it in between until it is released. */
export function sceneIn(fleet: Fleet) {
  const folder = `scene-${scenes++}`;
  const at = (name: string): string => fleet.path(folder, name);
  mkdirSync(at(''));
  const own = (name: string): string => at(`${name}-{{ grains.id }}`);
  const wait = `until [ -e ${own('go')} -o -e ${at('go')} ]; do sleep 0.02; done`;
  const log = (word: string): string => `echo ${word}{{ grains.id }} >>${at('log')}`;
  const words = [`${log('+')}; ${wait}; ${log('-')}; [ ! -e ${own('fail')} ]`, 'template=jinja'];
  const gateWords = [`echo {{ grains.id }} >>${at('gated')}; [ ! -e ${own('sick')} ]`, 'template=jinja'];
  const callOf = ([command]: string[]) => ({ fun: 'cmd.run', arg: [command], kwarg: { template: 'jinja' } });
  const lines = (name: string): string[] =>
    existsSync(at(name)) ? readFileSync(at(name), 'utf8').split('\n').slice(0, -1) : [];
  return {
    at,
    words: ['cmd.run', ...words],
    calls: [callOf(words)],
    /** Fails on a minion for which `sick` is set. */
    gate: callOf(gateWords),
    gateLine: `cmd.run '${gateWords[0]}' template=jinja`,
    /** `go`, `fail` or `sick`, for these minions. Without any, `go` is for all. */
    set(what: string, ...ids: string[]): void {
      for (const name of ids.length > 0 ? ids.map((id) => `${what}-${id}`) : [what])
        fleet.write(`${folder}/${name}`, '');
    },
    log: (): string => lines('log').join(' '),
    started: (): string =>
      lines('log')
        .flatMap((line) => (line.startsWith('+') ? [line.slice(1)] : []))
        .sort()
        .join(' '),
    gated: (): string[] => lines('gated'),
  };
}
