// The signing minion's side. Any minion that the master's `peer` lets through can call it, with any arguments.
import { ExecutionError } from '@muster/host';
import { defineFunction, type ExecutionFunction, type FunctionContext, flag, unsupported } from '@muster/runtime';
import { type Dict, dict, equals, globMatcher, isDict, isList, messageOf, str, t, type Value } from '@muster/values';
import { BasicConstraints, id_ce_basicConstraints } from '@peculiar/asn1-x509';
import { loadCertificate } from '../bundles.ts';
import { type Draft, draftCertificate } from '../certificates.ts';
import { signHere } from '../issue.ts';
import { fromDer, inlineBytes, source } from '../material.ts';
import { attributesOf, nameFrom } from '../names.ts';
import { localPolicy, publicPartOf, underPolicy } from '../policies.ts';
import { askable, modernised } from '../settings.ts';

/** Salt's minions send these along, to no effect. */
const IDLE = ['ca_server', 'text', 'version', 'serial_bits', 'timeout', 'replace'];

async function isAmong(minions: Value, id: string, context: FunctionContext): Promise<boolean> {
  if (typeof minions !== 'string')
    throw new ExecutionError("the policy's minions must be a pattern or a compound target");
  if (!minions.includes('@')) return globMatcher(minions)(id);
  // Only the master has the caller's grains and pillar. Keywords keep an id from being read as anything else.
  const arg = [dict({ __kwarg__: true, expr: minions, minion_id: id })];
  const verdict = await context.call('publish.runner', { args: ['match.compound_matches', arg], kwargs: new Map() });
  return isDict(verdict) && equals(verdict.get('res') ?? null, id);
}

async function policyForCaller(name: string, context: FunctionContext): Promise<Dict> {
  const policy = localPolicy(context, name);
  const minions = policy.get('minions');
  if (minions === undefined) return policy;
  const caller = context.job?.peer;
  if (caller === undefined)
    throw new ExecutionError(`the policy '${name}' is for certain minions, and no minion published this call`);
  if (!(await isAmong(minions, caller, context)))
    throw new ExecutionError(`${caller} may not use the policy '${name}'`);
  policy.delete('minions');
  return policy;
}

/** What a caller may decide. It names no file of this machine, whether to read or to write. */
function allowedOf(given: Dict, policy: Dict): Dict {
  const allowed = askable();
  const entries = [...modernised(given)].flatMap(([key, value]): [Value, Value][] => {
    const name = str(key);
    if (value === null) return [];
    if (Object.hasOwn(allowed, name)) return [[name, value]];
    if (name === 'public_key' || name === 'csr') {
      const bytes = inlineBytes(source.read(value));
      if (!bytes) throw new ExecutionError(`${name} must be sent itself, and not as a path`);
      return [[name, bytes]];
    }
    if (policy.has(name) || IDLE.includes(name) || name.startsWith('__')) return [];
    throw new ExecutionError(`${name} is not for the caller to give`);
  });
  return new Map(entries);
}

function refuseOverreach({ extensions }: Draft, asked: Dict, policy: Dict): void {
  const constraints = extensions.find(({ extnID }) => extnID === id_ce_basicConstraints);
  // An authority could sign whatever the policy forbids.
  if (!policy.has('basicConstraints') && constraints && fromDer(constraints.extnValue.buffer, BasicConstraints).cA)
    throw new ExecutionError('CA:true must come from the basicConstraints of the policy');
  const [fixed, added] = [policy.get('subject'), asked.get('subject')];
  if (!isList(fixed) || !isList(added)) return;
  const types = attributesOf(nameFrom(fixed)).map(({ type }) => type);
  if (attributesOf(nameFrom(added)).some(({ type }) => types.includes(type)))
    throw new ExecutionError('the subject repeats a field that the policy sets');
}

async function answer(name: string, given: Dict, isPolicyAsked: boolean, context: FunctionContext): Promise<Value> {
  const policy = await policyForCaller(name, context);
  const certificate = policy.get('signing_cert');
  if (!certificate || !policy.get('signing_private_key'))
    throw new ExecutionError(`the policy '${name}' needs signing_cert and signing_private_key`);
  if (isPolicyAsked) return publicPartOf(policy).set('signing_cert', loadCertificate(source.read(certificate)).der);
  const asked = allowedOf(given, policy);
  const draft = draftCertificate(underPolicy(asked, policy));
  refuseOverreach(draft, asked, policy);
  return signHere(draft, context);
}

export function signingFunction(): ExecutionFunction {
  return defineFunction({
    name: 'x509.sign_remote_certificate',
    summary: "Sign a certificate under one of this minion's policies. Other minions call it for their ca_server.",
    params: {
      signing_policy: t.text,
      kwargs: t.dict.about('The settings that the caller asks for.'),
      get_signing_policy_only: flag.default(false).about('Returns the policy instead, without its key.'),
    },
    options: { argdic: unsupported(null, 'A Salt minion needs features: {x509_v2: true} to ask here.') },
    async run({ signing_policy, kwargs, get_signing_policy_only }, context) {
      try {
        return { data: await answer(signing_policy, kwargs, get_signing_policy_only, context), errors: [] };
      } catch (error) {
        context.setRetcode(1);
        return { data: null, errors: [context.services.secrets.maskText(messageOf(error))] };
      }
    },
  });
}
