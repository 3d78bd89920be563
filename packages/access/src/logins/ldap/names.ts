import { type Entry, Filter } from 'ldapts';

const PLACEHOLDER = /\{\{\s*username\s*\}\}/;

export function hasPlaceholder(template: string): boolean {
  return PLACEHOLDER.test(template);
}

export function hasOtherJinja(template: string): boolean {
  return /\{[{%#]/.test(template.split(PLACEHOLDER).join(''));
}

export function filterFor(template: string, name: string): string {
  return template.split(PLACEHOLDER).join(Filter.escape(name));
}

/** Active Directory also binds by `name@domain` and `DOMAIN\name`, which are not DNs and have no escapes. */
export function isDn(template: string): boolean {
  return template.includes('=');
}

export function bindNameFor(template: string, name: string): string {
  const escaped = name.replace(/["#+,;<=>\\]|^ | $/g, (special) => `\\${special.charCodeAt(0).toString(16)}`);
  return template.split(PLACEHOLDER).join(isDn(template) ? escaped : name);
}

/** `ops` of `cn=ops,dc=example`. Text that is no DN stays as it is. */
export function firstValueOf(dn: string): string {
  const value = /^[^=]+=((?:\\.|[^\\,+])*)/.exec(dn)?.[1];
  if (value === undefined) return dn;
  return value.replace(/((?:\\[\da-f]{2})+)|\\(.)/gi, (_all, bytes: string | undefined, character: string) =>
    bytes ? Buffer.from(bytes.replaceAll('\\', ''), 'hex').toString() : character,
  );
}

export function valuesOf(entry: Entry, attribute: string): string[] {
  return Object.entries(entry)
    .filter(([name]) => name.toLowerCase() === attribute.toLowerCase())
    .flatMap(([, values]) => [values].flat().map(String));
}

/** Where an entry holds the login name: `mail={{ username }}@example.org` has it in `mail`, before a suffix. */
export interface NamePlace {
  readonly attribute: string;
  readonly prefix: string;
  readonly suffix: string;
}

export function namePlaceIn(template: string): NamePlace | undefined {
  const pattern = new RegExp(`([\\w-]+)=([^=(),*]*?)${PLACEHOLDER.source}([^(),*]*)(?:[),]|$)`);
  const [, attribute, prefix = '', suffix = ''] = pattern.exec(template) ?? [];
  return attribute === undefined ? undefined : { attribute, prefix, suffix };
}

/** A directory overlooks case and spaces, and an entry can have aliases. This is the same for all of them. */
export function nameOf(entry: Entry, { attribute, prefix, suffix }: NamePlace): string {
  const values = valuesOf(entry, attribute).filter(
    (value) =>
      value.toLowerCase().startsWith(prefix.toLowerCase()) && value.toLowerCase().endsWith(suffix.toLowerCase()),
  );
  const value = values.length === 1 ? values[0] : values.find((each) => each === firstValueOf(entry.dn));
  if (value === undefined) throw new Error(`${entry.dn} does not show one ${attribute} to take as its name`);
  return value.slice(prefix.length, value.length - suffix.length);
}
