import { dirname, join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import {
  createFileDurably,
  fingerprint,
  keyFromPem,
  keyToPem,
  makePrivateFolder,
  readFileIfPresent,
  replaceFileDurably,
} from '@muster/protocol';
import { MusterError, parseJson, t } from '@muster/values';

const PIN_FILE = 'minion_master.pub';
const SUCCESSION_FILE = 'master_succession.json';
const VERSION = 1;

const successionFile = t.record({ version: t.int, key: t.string, former: t.list(t.string) });

/** The key that the master has moved to, and those that led to it. */
interface Succession {
  readonly key: string;
  readonly former: readonly string[];
}

/** A pre-seeded pin lies where Salt's would, and is for the first master. Salt's own RSA key in that place is passed over. */
function seededKey(config: MinionConfig): Buffer | undefined {
  if (config.move_number > 0) return undefined;
  return keyFromPem('PUBLIC', readFileIfPresent(join(config.pki_dir, PIN_FILE)) ?? '');
}

export function hasSeededPin(config: MinionConfig): boolean {
  return seededKey(config) !== undefined;
}

function readPin(config: MinionConfig): { path: string; pem: string | undefined } {
  const seeded = seededKey(config);
  if (seeded) return { path: join(config.pki_dir, PIN_FILE), pem: keyToPem('PUBLIC', seeded) };
  const path = join(minionPaths(config).pinDir, PIN_FILE);
  const text = readFileIfPresent(path);
  const key = keyFromPem('PUBLIC', text ?? '');
  // A damaged pin matches no master, rather than every one.
  return { path, pem: key ? keyToPem('PUBLIC', key) : text };
}

const successionPath = (config: MinionConfig): string => join(minionPaths(config).pinDir, SUCCESSION_FILE);

function readSuccession(config: MinionConfig): Succession | undefined {
  const path = successionPath(config);
  const text = readFileIfPresent(path);
  try {
    const read = text === undefined ? undefined : successionFile.read(parseJson(text));
    if (!read || read.version <= VERSION) return read;
  } catch {
    // Ignoring a damaged file would mean trusting a key that the master has retired.
  }
  throw new MusterError('MASTER_KEY_MISMATCH', `${path} is damaged, or from a later release of Muster`);
}

/** Why this key must not be trusted as the master's, or undefined if it may be. */
function objection(config: MinionConfig, pem: string, succession: Succession | undefined): string | undefined {
  if (succession?.former.includes(pem))
    return `its current one: it has been replaced, as ${successionPath(config)} says`;
  const line = pem === succession?.key ? [pem, ...succession.former] : [pem];
  const finger = config.master_finger?.trim().toLowerCase();
  const pin = readPin(config);
  // After a conversion, `master_finger` still names Salt's key, over whose session the pin has come.
  const mayBeConverted = pin.pem !== undefined && config.move_number === 0;
  const saltPin = mayBeConverted ? readFileIfPresent(join(config.pki_dir, PIN_FILE)) : undefined;
  const named = saltPin !== undefined && !keyFromPem('PUBLIC', saltPin) ? [...line, saltPin] : line;
  if (finger && !named.some((key) => fingerprint(key, config.hash_type) === finger))
    return `master_finger (${config.master_finger})`;
  if (pin.pem === undefined || line.includes(pin.pem)) return undefined;
  return `that of the key in ${pin.path}. Remove that file if the master's key was meant to change.`;
}

/**
 * Throws unless this is the master that `master_finger` names and that the minion met first, or its successor. Writes
 * nothing, and gives the succession that a new successor calls for.
 */
export function judgeMasterKey(config: MinionConfig, key: Buffer, vouchers: readonly Buffer[]): Succession | undefined {
  const pem = keyToPem('PUBLIC', key);
  const known = readSuccession(config);
  const problem = objection(config, pem, known);
  if (!problem) return undefined;
  const trusted = vouchers.map((each) => keyToPem('PUBLIC', each)).find((each) => !objection(config, each, known));
  if (!trusted || known?.former.includes(pem)) {
    throw new MusterError(
      'MASTER_KEY_MISMATCH',
      `The master's key has the fingerprint ${fingerprint(pem, config.hash_type)}, which is not ${problem}`,
    );
  }
  return { key: pem, former: [trusted, ...(trusted === known?.key ? known.former : [])] };
}

/** Judges the key, and remembers it. */
export function verifyMasterKey(config: MinionConfig, key: Buffer, vouchers: readonly Buffer[]): void {
  const succession = judgeMasterKey(config, key, vouchers);
  if (succession) {
    makePrivateFolder(dirname(successionPath(config)));
    // Before the sign-in, which tells the master that this minion needs the former key no more.
    replaceFileDurably(successionPath(config), `${JSON.stringify({ version: VERSION, ...succession })}\n`);
  }
  const pin = readPin(config);
  if (pin.pem !== undefined) return;
  makePrivateFolder(dirname(pin.path));
  if (!createFileDurably(pin.path, keyToPem('PUBLIC', key))) verifyMasterKey(config, key, vouchers);
}

export function knownMasterKey(config: MinionConfig): string | undefined {
  const { pem } = readPin(config);
  const succession = readSuccession(config);
  return pem !== undefined && succession?.former.includes(pem) ? succession.key : pem;
}
