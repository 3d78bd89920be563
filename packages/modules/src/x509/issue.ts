// Getting a certificate signed: with a key on this machine, or by the minion that has the key.
import { join } from 'node:path';
import { ExecutionError, isFolder } from '@muster/host';
import type { FunctionContext, Observer } from '@muster/runtime';
import { type Dict, dict, isDict, isList, messageOf, str, type Value } from '@muster/values';
import { type HeldCertificate, loadCertificate } from './bundles.ts';
import { type Draft, draftCertificate, NO_SIGNER, signCertificate, subjectKeys } from './certificates.ts';
import { isSamePair, publicPem } from './keys.ts';
import { inlineBytes, source, toPem } from './material.ts';
import { fieldsOf } from './names.ts';
import { localPolicy, publicPartOf, underPolicy } from './policies.ts';
import { REQUEST_LABEL } from './requests.ts';
import { askable, modernised } from './settings.ts';

interface Signatory {
  readonly ca_server: string | undefined;
  readonly signing_policy: string | undefined;
  readonly timeout: number;
}

export interface Order extends Signatory {
  readonly settings: Dict;
}

export async function signHere(draft: Draft, { host }: FunctionContext): Promise<Buffer> {
  const der = signCertificate(draft);
  const { copypath, prepend_cn } = draft.terms;
  if (copypath !== undefined) {
    if (!isFolder(copypath)) throw new ExecutionError(`the copypath ${copypath} is not a directory`);
    // The name is the caller's, and must not lead out of the directory.
    const name = prepend_cn ? fieldsOf(draft.subject).CN?.replaceAll('/', '_') : undefined;
    const path = join(copypath, `${name ? `${name}-` : ''}${draft.serial.toString(16)}.crt`);
    // Nor may a serial number of the caller's choice replace the record of another certificate.
    host.fs.writeFileSync(path, toPem('CERTIFICATE', der), { mode: 0o600, flag: 'a' });
  }
  return der;
}

/** The call and its answer have the form of Salt's x509_v2, so either minion may be Salt's. */
async function askSigner(order: Signatory, asked: Dict | undefined, context: FunctionContext): Promise<Value> {
  const { ca_server = '', signing_policy, timeout } = order;
  if (signing_policy === undefined) throw new ExecutionError('ca_server needs a signing_policy');
  const arg = [signing_policy, asked ?? dict(), asked === undefined];
  const kwargs = new Map<string, Value>([
    ['arg', arg],
    ['timeout', timeout],
  ]);
  const returns = await context
    .call('publish.publish', { args: [ca_server, 'x509.sign_remote_certificate'], kwargs })
    .catch((error) => {
      throw new ExecutionError(`${ca_server} could not be asked to sign: ${messageOf(error)}`);
    });
  const [answer] = isDict(returns) ? returns.values() : [];
  if (answer === undefined)
    throw new ExecutionError(`the ca_server ${ca_server} is not connected, or did not answer in ${timeout} s`);
  const errors = isDict(answer) && answer.has('data') ? answer.get('errors') : [answer];
  if (isList(errors) && errors.length > 0)
    throw new ExecutionError(`${ca_server} refused: ${errors.map(str).join('; ')}`);
  return (isDict(answer) && answer.get('data')) || null;
}

/** What a signing minion tells of its policy. Nothing in it may name a file of this machine. */
export async function remotePolicy(order: Signatory, context: FunctionContext): Promise<Dict> {
  const told = await askSigner(order, undefined, context);
  const certificate = isDict(told) ? inlineBytes(source.read(told.get('signing_cert') ?? '')) : undefined;
  if (!isDict(told) || !certificate) throw new ExecutionError(`the policy of ${order.ca_server} has no signing_cert`);
  const policy = modernised(publicPartOf(told));
  for (const key of ['public_key', 'csr']) policy.delete(key);
  return policy.set('signing_cert', toPem('CERTIFICATE', loadCertificate(certificate).der));
}

export function draftHere({ settings, signing_policy }: Order, context: Observer, held?: HeldCertificate): Draft {
  const draft = draftCertificate(
    signing_policy === undefined ? settings : underPolicy(settings, localPolicy(context, signing_policy)),
    held,
  );
  if (!draft.signingKey) throw new ExecutionError(NO_SIGNER);
  return draft;
}

/** Of keys, only the public one is sent. */
async function signThere(order: Order, context: FunctionContext): Promise<Buffer> {
  const { publicKey, request } = subjectKeys(order.settings);
  if (!publicKey) throw new ExecutionError('one of private_key, public_key and csr must give the key to certify');
  const names = [...Object.keys(askable()), 'copypath', 'prepend_cn'];
  const asked = new Map([...order.settings].filter(([name]) => names.includes(str(name))));
  // Salt's signer has a shorter default, which its own minions never leave to it.
  if (!asked.has('days_valid')) asked.set('days_valid', 365);
  asked.set('public_key', publicPem(publicKey));
  if (request) asked.set('csr', toPem(REQUEST_LABEL, request.der));
  const answer = inlineBytes(source.read((await askSigner(order, asked, context)) ?? ''));
  const certificate = answer && loadCertificate(answer);
  if (!certificate || !isSamePair(certificate.publicKey, publicKey))
    throw new ExecutionError(`${order.ca_server} did not return a certificate for this key`);
  return certificate.der;
}

/** Gives the new certificate as DER. */
export function issue(order: Order, context: FunctionContext): Promise<Buffer> {
  return order.ca_server === undefined ? signHere(draftHere(order, context), context) : signThere(order, context);
}
