// Each x509 state decides whether its file needs new contents, and leaves the rest to the code of `file.managed`.
import { readFileSync } from 'node:fs';
import { ExecutionError, fileMode, lookAt, lookThrough } from '@muster/host';
import {
  applyPlan,
  blankable,
  each,
  type FunctionContext,
  fixedContents,
  moot,
  type Plan,
  type PlanContext,
  planSteps,
  routine,
  unsupported,
} from '@muster/runtime';
import { blocked, failed, previewOf, unchanged } from '@muster/states';
import { type Dict, dict, type InferFields, isDict, type Plain } from '@muster/values';
import {
  attrs,
  ownerFrom,
  planRegularFile,
  selinux,
  wholeFile,
  windowsAccess,
  withFlags,
  withLabel,
} from '../../file/index.ts';
import { loadKey, PassphraseError } from '../keys.ts';
import { holdsPrivateKey, MissingFileError, unlessUnreadable } from '../material.ts';
import { readPkcs12 } from '../pkcs12.ts';

export function fileParams() {
  const { name, user, group, makedirs, dir_mode, backup, create, follow_symlinks, check_cmd, tmp_dir, tmp_ext } =
    wholeFile;
  return {
    name,
    user,
    group,
    mode: blankable(fileMode),
    attrs,
    makedirs,
    dir_mode,
    backup,
    create,
    follow_symlinks,
    check_cmd,
    tmp_dir,
    tmp_ext,
    selinux,
    show_changes: moot('The contents are never shown.'),
    replace: moot("Salt's x509_v2 ignores it."),
    raw: moot('The file gets the same bytes either way.'),
    ...each('file_encoding encoding_errors', unsupported()),
    ...windowsAccess,
  };
}

export type FileArguments = InferFields<ReturnType<typeof fileParams>>;

export interface Renewal {
  /** Why the file needs new contents. Members that are undefined do not count, and without any it keeps what it has. */
  readonly reasons: Record<string, Plain | undefined>;
  make(context: FunctionContext): Buffer | Promise<Buffer>;
  readonly warnings?: string[] | undefined;
  /** Every run renews it. */
  readonly isRoutine?: boolean;
}

/** Whether there is no reason but these, which need no new key or signature. */
export function isOnly(reasons: Renewal['reasons'], ...names: string[]): boolean {
  return [...dict(reasons).keys()].every((name) => names.some((each) => each === name));
}

export async function planFile(args: FileArguments, bytes: Buffer | undefined, context: PlanContext): Promise<Plan> {
  const { name: path, mode, makedirs, backup } = args;
  const access = { ...(await ownerFrom(args, context)), mode };
  const contents = bytes && fixedContents(bytes);
  const manner = { makedirs, backup, dirMode: args.dir_mode, followLinks: args.follow_symlinks, check: args };
  let plan = await planRegularFile({ path, contents, access, showChanges: false, ...manner }, context);
  if (args.selinux) plan = await withLabel(plan, path, args.selinux, context);
  return args.attrs === undefined ? plan : withFlags(plan, path, args.attrs, context);
}

/** `decide` is given what the file holds, if there is one. `what` starts the comments. */
export async function planManaged(
  what: string,
  args: FileArguments,
  context: PlanContext,
  decide: (held: Buffer | undefined) => Renewal | Promise<Renewal>,
): Promise<Plan> {
  const { name } = args;
  const stats = lookThrough(name);
  if (stats && !stats.isFile()) return failed(`${name} is not a regular file`);
  if (!stats && !args.create) return unchanged(`${name} does not exist, and create is False`);
  const isLinkToReplace = !args.follow_symlinks && lookAt(name)?.isSymbolicLink();
  const absence = stats && !isLinkToReplace ? undefined : { [stats ? 'replaced' : 'created']: name };
  let renewal: Renewal;
  try {
    renewal = await decide(absence ? undefined : readFileSync(name));
  } catch (error) {
    if (error instanceof MissingFileError) return blocked(error.message, absence);
    throw error;
  }
  const { make, warnings } = renewal;
  const reasons = dict(absence ?? renewal.reasons);
  const upkeep = await planFile(args, undefined, context);
  if (reasons.size === 0 || upkeep.kind === 'failed') return { ...upkeep, warnings };
  const access = stats && previewOf(upkeep);
  const changes: Dict = new Map([...reasons, ...(isDict(access) ? access : [])]);
  if (upkeep.kind === 'blocked') return blocked(upkeep.comment, changes);
  const apply = async (acting: FunctionContext) => {
    const { result, comment } = await applyPlan(await planFile(args, await make(acting), context), acting);
    return result === true ? {} : { result: false, comment };
  };
  return {
    ...routine(
      planSteps(`${what} ${name}`, [{ verb: stats ? 'replaced' : 'created', changes, apply }]),
      renewal.isRoutine === true && upkeep.kind === 'unchanged',
    ),
    warnings,
  };
}

/** In DER or PKCS #12. A store that has a certificate too is the certificate state's own file. */
function isKeyAlone(held: Buffer): boolean {
  const store = readPkcs12(held, undefined);
  if (store) return store !== 'locked' && store.certificates.length === 0;
  try {
    return unlessUnreadable(() => loadKey(held, undefined)) !== undefined;
  } catch (error) {
    if (error instanceof PassphraseError) return true;
    throw error;
  }
}

/** New contents would take the place of a key that may have no other copy. */
export function refuseLosingKey(name: string, held: Buffer | undefined, reasons: Renewal['reasons']): void {
  if (held && !isOnly(reasons) && (holdsPrivateKey(held) || isKeyAlone(held)))
    throw new ExecutionError(`${name} holds a private key, which would be lost`);
}

/** The default of `days_remaining`. Salt's would renew on every run what lives no longer than that. */
export const renewalDays = (usual: number, life: number): number => (Math.round(life) > usual ? usual : life / 3);
