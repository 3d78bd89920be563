// A signing policy is a named set of settings, which override those of whoever asks for a certificate.
import { ExecutionError } from '@muster/host';
import { type Observer, settingSources } from '@muster/runtime';
import { type Dict, isDict, isList, str, type Value } from '@muster/values';
import { FIELDS } from './names.ts';
import { certificateContents, modernised } from './settings.ts';

/** From the pillar, or else the minion's options. Grains, which Salt also reads, are no place for one. */
export function localPolicy(context: Observer, name: string): Dict {
  const found = [context.pillar, ...settingSources(context, { omit_grains: true, omit_pillar: true })]
    .map((place) => place.get('x509_signing_policies'))
    .map((policies) => (isDict(policies) ? policies.get(name) : undefined))
    .find((policy) => policy !== undefined && policy !== null);
  if (found === undefined)
    throw new ExecutionError(`x509_signing_policies on ${context.config.id} has no policy '${name}'`);
  const parts = isList(found) ? found : [found];
  if (!parts.every(isDict))
    throw new ExecutionError(`the signing policy '${name}' must be a dictionary, or a list of them`);
  const policy = modernised(new Map(parts.flatMap((part) => [...part])));
  const known = certificateContents();
  const strays = [...policy.keys()].map(str).filter((key) => key !== 'minions' && !Object.hasOwn(known, key));
  // Salt ignores them too, but a misspelt one leaves open what it was meant to set.
  if (strays.length > 0) context.log.warn(`The signing policy '${name}' has unknown settings: ${strays.join(', ')}`);
  return policy;
}

/** A subject that both give is joined, if they give it in the same form. */
function jointSubject(fixed: Value, asked: Value | undefined): Value {
  if (isDict(fixed) && isDict(asked)) return new Map([...asked, ...fixed]);
  return isList(fixed) && isList(asked) ? [...fixed, ...asked] : fixed;
}

export function underPolicy(asked: Dict, policy: Dict): Dict {
  const settings = new Map(asked);
  // Each of these would take the place of what the policy sets.
  if (Object.keys(FIELDS).some((field) => policy.has(field))) settings.delete('subject');
  if (policy.has('days_valid')) settings.delete('not_after');
  for (const [key, value] of policy)
    settings.set(key, key === 'subject' ? jointSubject(value, settings.get(key)) : value);
  return settings;
}

/** Without what would let another sign. */
export function publicPartOf(policy: Dict): Dict {
  return new Map([...policy].filter(([key]) => typeof key !== 'string' || !/private_key|passphrase/.test(key)));
}
