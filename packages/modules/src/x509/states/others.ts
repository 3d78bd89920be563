// The states of requests, of lists of revoked certificates, and of PEM from elsewhere.
import { lookThrough } from '@muster/host';
import { defineState, moot, type State, unsupported } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import type { InferFields } from '@muster/values';
import { id_ce_cRLNumber, type TBSCertList } from '@peculiar/asn1-x509';
import type { Integer } from 'asn1js';
import { nodeOf } from '../asn1.ts';
import { ENTRY_KINDS } from '../extensions/revocation.ts';
import { extensionChanges, OF_CERTIFICATES, OF_LISTS } from '../extensions/table.ts';
import { isSamePair } from '../keys.ts';
import { bytesFrom, firstEntry, holdsPrivateKey, pathOf, pemEntries, source, unlessUnreadable } from '../material.ts';
import { nameText } from '../names.ts';
import { days, inDays, serialText } from '../numbers.ts';
import { encoded, olderRequestParams, requestKey, requestParams } from '../parameters.ts';
import { draftRequest, loadRequest, REQUEST_LABEL } from '../requests.ts';
import { draftList, entriesOf, LIST_LABEL, listParams, loadList } from '../revocations.ts';
import { requestContents, settingsFrom } from '../settings.ts';
import { digestName, hasOtherDigest, isSignedBy } from '../signatures.ts';
import { fileParams, isOnly, planFile, planManaged, type Renewal, refuseLosingKey, renewalDays } from './file.ts';

export function requestState(): State {
  const contents = requestContents();
  return defineState({
    name: 'x509.csr_managed',
    summary: 'Make sure that a file holds a certificate signing request with these settings.',
    params: {
      ...fileParams(),
      ...requestParams,
      ...olderRequestParams,
      ...contents,
      path: unsupported(null, 'name is the path.'),
    },
    plan: (args, context) =>
      planManaged('The request', args, context, (bytes) => {
        const { name, encoding } = args;
        const settings = settingsFrom(args, contents);
        const digest = digestName.read(settings.get('digest') ?? args.digest);
        const key = requestKey(args);
        const draft = draftRequest(key, digest, settings);
        const held = bytes && unlessUnreadable(() => loadRequest(bytes));
        const reasons = held
          ? {
              digest: hasOtherDigest(held.value.signatureAlgorithm, digest) ? digest : undefined,
              encoding: held.encoding === encoding ? undefined : encoding,
              private_key: !isSamePair(held.publicKey, key) || undefined,
              subject_name: nameText(held.subject) === nameText(draft.subject) ? undefined : nameText(draft.subject),
              extensions: extensionChanges(OF_CERTIFICATES, held.extensions, draft.extensions),
            }
          : { replaced: name };
        refuseLosingKey(name, bytes, reasons);
        return {
          reasons,
          make: () => encoded(REQUEST_LABEL, held && isOnly(reasons, 'encoding') ? held.der : draft.sign(), encoding),
        };
      }),
  });
}

function revocationChanges(former: TBSCertList, next: TBSCertList) {
  const [held, wanted] = [entriesOf(former), entriesOf(next)];
  const differs = (serial: bigint): boolean => {
    const [old, now] = [held.get(serial), wanted.get(serial)];
    if (!old || !now) return false;
    const isMoved = old.revocationDate.getTime().getTime() !== now.revocationDate.getTime().getTime();
    return isMoved || extensionChanges(ENTRY_KINDS, old.crlEntryExtensions, now.crlEntryExtensions) !== undefined;
  };
  const changes = {
    added: [...wanted.keys()].filter((serial) => !held.has(serial)).map(serialText),
    changed: [...wanted.keys()].filter(differs).map(serialText),
    removed: [...held.keys()].filter((serial) => !wanted.has(serial)).map(serialText),
  };
  return Object.values(changes).some((serials) => serials.length > 0) ? changes : undefined;
}

const listStateParams = () => ({
  ...fileParams(),
  ...listParams,
  days_remaining: days
    .optional()
    .ifEmpty(undefined)
    .about('Renews it with fewer days left. By default 30, or a third of a life that is no longer than that.'),
  text: moot("Salt's x509_v2 ignores it."),
});

function decideList(args: InferFields<ReturnType<typeof listStateParams>>, bytes: Buffer | undefined): Renewal {
  const { name, encoding, digest } = args;
  const held = bytes && unlessUnreadable(() => loadList(bytes));
  const former = held?.value.tbsCertList;
  const numbered = former?.crlExtensions?.find(({ extnID }) => extnID === id_ce_cRLNumber);
  const number = numbered ? (nodeOf(numbered.extnValue.buffer) as Integer).toBigInt() : 0n;
  const { body, issuerKey } = draftList(args, former, number);
  const margin = args.days_remaining ?? renewalDays(30, args.days_valid);
  const reasons =
    held && former
      ? {
          digest: hasOtherDigest(former.signature, digest) ? digest : undefined,
          encoding: held.encoding === encoding ? undefined : encoding,
          expiration: (margin > 0 && (former.nextUpdate?.getTime() ?? new Date(0)) < inDays(margin)) || undefined,
          issuer_name: nameText(former.issuer) === nameText(body.issuer) ? undefined : nameText(body.issuer),
          public_key: !isSignedBy(issuerKey, held.value.tbsCertListRaw, held.value) || undefined,
          revocations: revocationChanges(former, body),
          extensions: extensionChanges(OF_LISTS, former.crlExtensions, body.crlExtensions),
        }
      : { replaced: name };
  refuseLosingKey(name, bytes, reasons);
  const der = (): Buffer =>
    held && isOnly(reasons, 'encoding') ? held.der : draftList(args, former, number + 1n).sign();
  return { reasons, make: () => encoded(LIST_LABEL, der(), encoding) };
}

export function listState(): State {
  return defineState({
    name: 'x509.crl_managed',
    summary: 'Make sure that a file holds a list of these revoked certificates, and renew it in time.',
    params: listStateParams(),
    plan: (args, context) => planManaged('The list', args, context, (bytes) => decideList(args, bytes)),
  });
}

export function pemState(): State {
  return defineState({
    name: 'x509.pem_managed',
    summary: 'Make sure that a file holds one PEM entry, with its lines restored.',
    params: { ...fileParams(), text: source.unlisted().about('The PEM text, or the path of a file that has it.') },
    async plan(args, context) {
      const isNew = !lookThrough(args.name);
      if (isNew && !args.create) return unchanged(`${args.name} does not exist, and create is False`);
      const path = pathOf(args.text);
      if (path && !lookThrough(path)) return blocked(`${path} does not exist`);
      const bytes = Buffer.from(firstEntry(args.text).text);
      const mode = args.mode ?? (isNew && holdsPrivateKey(bytes) ? 0o600 : undefined);
      const plan = await planFile({ ...args, mode }, bytes, context);
      if (pemEntries(bytesFrom(args.text)).length === 1) return plan;
      return { ...plan, warnings: ['Only the first PEM entry of text is written. file.managed writes a whole chain.'] };
    },
  });
}
