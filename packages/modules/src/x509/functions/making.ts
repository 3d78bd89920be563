import { anyPath, ExecutionError, isFile, lookThrough } from '@muster/host';
import {
  blankable,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  withheld,
} from '@muster/runtime';
import { dict, type Plain, t, toValue } from '@muster/values';
import { bundler, loadCertificate } from '../bundles.ts';
import { subjectKeys } from '../certificates.ts';
import { draftHere, issue, remotePolicy } from '../issue.ts';
import { encodeKey, keyMaker, loadKey } from '../keys.ts';
import { bytesFrom, firstEntry, holdsPrivateKey, pathOf, pemEntries, source } from '../material.ts';
import {
  bundleParams,
  encoded,
  keyParams,
  olderKeyParams,
  olderRequestParams,
  pemOrDer,
  requestKey,
  requestParams,
  signerParams,
  timeout,
} from '../parameters.ts';
import { localPolicy, publicPartOf } from '../policies.ts';
import { draftRequest, loadRequest, REQUEST_LABEL } from '../requests.ts';
import { draftList, LIST_LABEL, listParams, loadList } from '../revocations.ts';
import { certificateContents, passphrase, privateKey, requestContents, settingsFrom } from '../settings.ts';
import { digestName } from '../signatures.ts';

const path = blankable(anyPath).about('A file to write, in place of returning the result.');
const raw = flag.default(false).about('Returns bytes, in place of PEM or base64.');

interface Destination {
  readonly encoding: string;
  readonly path?: string | undefined;
  readonly raw: boolean;
}

function returned(bytes: Buffer, { encoding, raw }: Destination): Plain {
  return raw ? bytes : bytes.toString(encoding.endsWith('pem') ? 'latin1' : 'base64');
}

/** A new file is private, as Salt's is. One that was there keeps its mode, unless it is to hold a key and anyone may read it. */
async function write(file: string, bytes: Buffer, isKey: boolean, { host }: FunctionContext): Promise<void> {
  const mode = lookThrough(file)?.mode ?? 0o600;
  await host.replaceFile(file, bytes, { mode: isKey && mode & 0o004 ? 0o600 : mode & 0o7777 });
}

async function delivered(what: string, bytes: Buffer, to: Destination, context: FunctionContext): Promise<Plain> {
  if (to.path === undefined) return returned(bytes, to);
  await write(to.path, bytes, what === 'Key' || to.encoding === 'pkcs12', context);
  return `${to.encoding === 'pem' ? 'PEM' : what} written to ${to.path}`;
}

function certificateFunctions(): ExecutionFunction[] {
  const contents = certificateContents();
  const { encoding, append_certs, ...pkcs12 } = bundleParams;
  return [
    defineFunction({
      name: 'x509.create_certificate',
      summary: 'Make a certificate, signed here or by the ca_server.',
      example: 'signing_private_key=/etc/pki/ca.key CN=Example days_valid=3650',
      params: { ...signerParams, ...bundleParams, path, overwrite: flag.default(true), raw },
      options: { ...contents, timeout },
      async run(args, context) {
        if (args.path !== undefined && !args.overwrite && isFile(args.path))
          return `The file at ${args.path} exists and overwrite was set to false`;
        const order = { ...args, settings: settingsFrom(args, contents) };
        const { privateKey: key } =
          args.ca_server === undefined ? draftHere(order, context) : subjectKeys(order.settings);
        const bundle = bundler(args, key);
        const result = await delivered('Certificate', bundle(await issue(order, context)), args, context);
        return args.encoding === 'pkcs12' && !args.path ? withheld(context, toValue(result)) : result;
      },
    }),
    defineFunction({
      name: 'x509.encode_certificate',
      summary: 'Return a certificate in another encoding, or with a chain.',
      params: {
        certificate: source,
        encoding,
        append_certs,
        private_key: blankable(privateKey),
        private_key_passphrase: passphrase,
        ...pkcs12,
        raw,
      },
      run(args, context) {
        if (args.private_key && args.encoding !== 'pkcs12')
          throw new ExecutionError('only pkcs12 can hold a private key');
        const key = args.private_key ? loadKey(args.private_key, args.private_key_passphrase).key : undefined;
        const result = returned(bundler(args, key)(loadCertificate(args.certificate).der), args);
        return key ? withheld(context, toValue(result)) : result;
      },
    }),
    defineFunction({
      name: 'x509.get_signing_policy',
      summary:
        "Return one of this minion's signing policies, or one of the ca_server's. Its key is given only as a path.",
      params: { signing_policy: signerParams.signing_policy, ca_server: signerParams.ca_server },
      options: { signing_policy_name: t.text.optional().about('An older name for signing_policy.') },
      run({ signing_policy_name, signing_policy = signing_policy_name, ca_server }, context) {
        if (signing_policy === undefined) throw new ExecutionError('signing_policy must be given');
        if (ca_server !== undefined) return remotePolicy({ signing_policy, ca_server, timeout: 60 }, context);
        const policy = localPolicy(context, signing_policy);
        const file = pathOf(source.read(policy.get('signing_private_key') ?? ''));
        return new Map([
          ...publicPartOf(policy),
          ...dict({ signing_private_key: file && isFile(file) ? file : undefined }),
        ]);
      },
    }),
  ];
}

export function makingFunctions(): ExecutionFunction[] {
  const contents = requestContents();
  return [
    ...certificateFunctions(),
    defineFunction({
      name: 'x509.create_private_key',
      summary: 'Make a private key. Give a path, or the key is in the return, which the master stores.',
      example: 'algo=ec path=/etc/pki/web.key',
      hasSecretReturn: true,
      params: { ...keyParams, path, raw },
      options: olderKeyParams,
      run: async (args, context) =>
        delivered('Key', encodeKey(await keyMaker(args.algo, args.bits ?? args.keysize)(), args), args, context),
    }),
    defineFunction({
      name: 'x509.encode_private_key',
      summary: 'Return a private key in another encoding, or under another passphrase.',
      hasSecretReturn: true,
      params: {
        private_key: privateKey,
        encoding: keyParams.encoding,
        passphrase,
        private_key_passphrase: passphrase,
        pkcs12_encryption_compat: keyParams.pkcs12_encryption_compat,
        raw,
      },
      run: (args) => returned(encodeKey(loadKey(args.private_key, args.private_key_passphrase).key, args), args),
    }),
    defineFunction({
      name: 'x509.create_csr',
      summary: 'Make a certificate signing request.',
      example: '/etc/pki/web.key CN=web.example.com',
      params: { ...requestParams, path, raw },
      options: { ...contents, ...olderRequestParams },
      run(args, context) {
        const key = requestKey(args);
        const settings = settingsFrom(args, contents);
        const request = draftRequest(key, digestName.read(settings.get('digest') ?? args.digest), settings);
        return delivered('CSR', encoded(REQUEST_LABEL, request.sign(), args.encoding), args, context);
      },
    }),
    defineFunction({
      name: 'x509.encode_csr',
      summary: 'Return a certificate signing request in another encoding.',
      params: { csr: source, encoding: pemOrDer, raw },
      run: (args) => returned(encoded(REQUEST_LABEL, loadRequest(args.csr).der, args.encoding), args),
    }),
    defineFunction({
      name: 'x509.create_crl',
      summary: 'Make a list of revoked certificates.',
      params: { ...listParams, path, raw },
      options: { text: moot('PEM is returned whenever no path is given.') },
      run: (args, context) =>
        delivered('CRL', encoded(LIST_LABEL, draftList(args).sign(), args.encoding), args, context),
    }),
    defineFunction({
      name: 'x509.encode_crl',
      summary: 'Return a list of revoked certificates in another encoding.',
      params: { crl: source, encoding: pemOrDer, raw },
      run: (args) => returned(encoded(LIST_LABEL, loadList(args.crl).der, args.encoding), args),
    }),
    defineFunction({
      name: 'x509.write_pem',
      summary: 'Write one PEM entry to a file, with its lines restored.',
      params: {
        text: source.unlisted(),
        path: anyPath,
        overwrite: flag
          .default(true)
          .about("With False, a CERTIFICATE keeps the file's private key and DH parameters."),
        pem_type: blankable(t.text),
      },
      async run(args, context) {
        const isKeeping = !args.overwrite && args.pem_type === 'CERTIFICATE' && isFile(args.path);
        const old = isKeeping ? pemEntries(bytesFrom(args.path)) : [];
        const kept = (ending: string): string => old.find(({ label }) => label.endsWith(ending))?.text ?? '';
        const text = kept('PRIVATE KEY') + firstEntry(args.text, args.pem_type).text + kept('DH PARAMETERS');
        await write(args.path, Buffer.from(text), holdsPrivateKey(Buffer.from(text)), context);
        return `PEM written to ${args.path}`;
      },
    }),
  ];
}
