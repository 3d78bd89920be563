// What the arguments of containers and of networks have in common: aliases, and the checks of addresses.
import { isIP } from 'node:net';
import { flag, moot } from '@muster/runtime';
import { ArgumentError, type Fields, type InferFields } from '@muster/values';

export const translation = {
  skip_translate: moot("Salt's forms and those of Docker's Python library are both read."),
  ignore_collisions: flag.default(false).about('If an argument and its alias are both given, takes the argument.'),
  validate_ip_addrs: flag.default(true).about('With False, only the engine checks addresses.'),
};

export const libraryOnly = moot("It steers Salt's calls of Docker's Python library.");

export type Translation = InferFields<typeof translation>;

export function aliasParameters(aliases: Readonly<Record<string, string>>, fields: Fields): Record<never, never> {
  return Object.fromEntries(
    Object.entries(aliases).map(([alias, name]) => [alias, fields[name]?.about(`Another name for ${name}.`)]),
  );
}

/** The arguments, with the value of each alias under its real name. */
export function withoutAliases<T extends Translation>(args: T, aliases: Readonly<Record<string, string>>): T {
  const given: Record<string, unknown> = { ...args };
  for (const [alias, name] of Object.entries(aliases)) {
    if (given[alias] !== undefined && given[name] !== undefined && !args.ignore_collisions)
      throw new ArgumentError(`${alias} is another name for ${name}, so only one of them can be given`);
    given[name] ??= given[alias];
  }
  return given as T;
}

export function checkAddresses(args: Translation, name: string, addresses: readonly (string | undefined)[]): void {
  const wrong = addresses.find((address) => address && !isIP(address));
  if (wrong && args.validate_ip_addrs) throw new ArgumentError(`${name} has '${wrong}', which is not an IP address`);
}
