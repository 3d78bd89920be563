import { absolutePath, anyPath, ExecutionError, isFile, lookThrough } from '@muster/host';
import {
  applyPlan,
  blankable,
  defineState,
  type FunctionContext,
  moot,
  type Plan,
  type PlanContext,
  planChange,
  previewPlan,
  type State,
} from '@muster/runtime';
import type { Dict, InferFields } from '@muster/values';
import { bundler, type HeldCertificate, hasChain, loadCertificate } from '../bundles.ts';
import { differences, draftCertificate, subjectKeys } from '../certificates.ts';
import { draftHere, issue, type Order, remotePolicy } from '../issue.ts';
import { PassphraseError } from '../keys.ts';
import { unlessUnreadable } from '../material.ts';
import { DAY_MS, days, inDays } from '../numbers.ts';
import { bundleParams, signerParams, timeout } from '../parameters.ts';
import { underPolicy } from '../policies.ts';
import { certificateContents, settingsFrom } from '../settings.ts';
import { fileParams, isOnly, planManaged, type Renewal, refuseLosingKey, renewalDays } from './file.ts';

const params = () => ({
  ...fileParams(),
  name: anyPath,
  days_remaining: days
    .optional()
    .ifEmpty(undefined)
    .about('Renews it with fewer days left. By default 90, or a third of a life that is no longer than that.'),
  ...signerParams,
  timeout,
  ...bundleParams,
  path: blankable(absolutePath).about('The path in place of name, as in the first x509 module.'),
  overwrite: moot("Salt's x509_v2 ignores it in a state."),
});

type Arguments = InferFields<ReturnType<typeof params>> & Order;

function heldIn({ name, pkcs12_passphrase }: Arguments): HeldCertificate | 'locked' | undefined {
  try {
    return unlessUnreadable(() => loadCertificate(name, pkcs12_passphrase));
  } catch (error) {
    if (error instanceof PassphraseError) return 'locked';
    throw error;
  }
}

/** `policy` is the ca_server's, which only a certificate that is there needs. */
function decide(args: Arguments, bytes: Buffer | undefined, context: PlanContext, policy: Dict | undefined): Renewal {
  const { name, encoding, pkcs12_friendlyname, pkcs12_passphrase, settings } = args;
  const found = bytes && heldIn(args);
  const held = found === 'locked' ? undefined : found;
  // The ca_server has the signing key, whatever the state says of one.
  const own = new Map([...settings].filter(([key]) => key !== 'signing_private_key'));
  const draft =
    args.ca_server === undefined
      ? draftHere(args, context, held)
      : policy && draftCertificate(underPolicy(own, policy), held);
  const bundle = bundler(args, (draft ?? subjectKeys(settings)).privateKey);
  const anew = async (acting: FunctionContext): Promise<Buffer> => bundle(await issue(args, acting));
  if (!held || !draft) {
    const reasons = found === 'locked' ? { pkcs12_passphrase: true } : { replaced: name };
    refuseLosingKey(name, bytes, reasons);
    return { reasons, make: anew };
  }
  const [begins, ends] = [held.body.validity.notBefore.getTime(), held.body.validity.notAfter.getTime()];
  const margin = args.days_remaining ?? renewalDays(90, (ends.getTime() - begins.getTime()) / DAY_MS);
  const isStore = encoding === 'pkcs12' && held.encoding === encoding;
  const reasons = {
    encoding: held.encoding === encoding ? undefined : encoding,
    pkcs12_friendlyname:
      isStore && held.friendlyName !== pkcs12_friendlyname ? (pkcs12_friendlyname ?? null) : undefined,
    pkcs12_passphrase: (isStore && pkcs12_passphrase !== undefined && !held.isEncrypted) || undefined,
    expiration: ends < inDays(margin) || undefined,
    additional_certs: !hasChain(held, args) || undefined,
    ...differences(held, draft),
  };
  refuseLosingKey(name, bytes, reasons);
  const isSignatureKept = isOnly(reasons, 'encoding', 'pkcs12_friendlyname', 'pkcs12_passphrase', 'additional_certs');
  const isAlwaysDue = reasons.expiration && draft.validity.notAfter <= inDays(margin);
  return {
    reasons,
    make: isSignatureKept ? () => bundle(held.der) : anew,
    warnings: isAlwaysDue
      ? ['A new certificate has fewer days than days_remaining, so every run renews it.']
      : undefined,
  };
}

/** One run asks for each policy once. */
async function policyFor(args: Arguments, { run }: PlanContext, acting: FunctionContext): Promise<Dict> {
  const key = `x509 ${args.signing_policy} ${args.ca_server}`;
  if (!run.facts.has(key)) run.facts.set(key, await remotePolicy(args, acting));
  return run.facts.get(key) as Dict;
}

function planCertificate(args: Arguments, context: PlanContext): Plan | Promise<Plan> {
  // PKCS #12 holds the key.
  const mode = args.mode ?? (args.encoding === 'pkcs12' && !lookThrough(args.name) ? 0o600 : undefined);
  const planUnder = (policy?: Dict): Promise<Plan> =>
    planManaged('The certificate', { ...args, mode }, context, (bytes) => decide(args, bytes, context, policy));
  if (args.ca_server !== undefined && args.signing_policy === undefined)
    throw new ExecutionError('ca_server needs a signing_policy');
  if (args.ca_server === undefined || !isFile(args.name)) return planUnder();
  // A plan cannot ask another minion, so the real plan is made later, in a dry run as in a real one.
  const later = async (acting: FunctionContext): Promise<Plan> => planUnder(await policyFor(args, context, acting));
  const comment = `${args.name} is compared with the policy of ${args.ca_server}`;
  return {
    ...planChange(
      { would: comment, done: comment },
      { changes: {}, apply: async (acting) => applyPlan(await later(acting), acting) },
    ),
    rehearse: async (acting) => previewPlan(await later(acting), acting),
    isRehearsalFinal: true,
  };
}

export function certificateState(): State {
  const contents = certificateContents();
  return defineState({
    name: 'x509.certificate_managed',
    summary: 'Make sure that a file holds a certificate with these settings, and renew it in time.',
    params: { ...params(), ...contents },
    plan: (args, context) =>
      planCertificate(
        { ...args, name: args.path ?? absolutePath.readAt('name', args.name), settings: settingsFrom(args, contents) },
        context,
      ),
  });
}
