import { isSdbReference } from '@muster/config';
import { type Dict, isDict, str, type Value } from '@muster/values';
import type { Observer } from '../context.ts';
import { sdbOf } from './sdb.ts';

interface Omissions {
  readonly omit_opts?: boolean;
  readonly omit_grains?: boolean;
  readonly omit_pillar?: boolean;
  readonly omit_master?: boolean;
}

/** The minion's options as Salt shows them, with all the grains under `grains`. */
export function optionsOf({ config, grains }: Observer): Dict {
  return new Map(config.opts).set('grains', grains);
}

/** Where a setting is looked for, first place first. */
export function settingSources(context: Observer, omit: Omissions): Dict[] {
  const sources = [
    !omit.omit_opts && optionsOf(context),
    !omit.omit_grains && context.grains,
    !omit.omit_pillar && context.pillar,
    !omit.omit_master && context.pillar.get('master'),
  ];
  return sources.filter(isDict);
}

/** References in the options were resolved when they were loaded. Those in grains and pillar are resolved when read. */
export function settingValue(runtime: Observer, value: Value): Value {
  return isSdbReference(value) ? sdbOf(runtime).required(value) : value;
}

/** A setting such as `hosts.file`, from the minion's options, grains or pillar. */
export function settingOf(runtime: Observer, key: string): string | undefined {
  const value = settingSources(runtime, {})
    .map((source) => source.get(key) ?? null)
    .find((found) => found !== null);
  return value === undefined ? undefined : str(settingValue(runtime, value));
}
