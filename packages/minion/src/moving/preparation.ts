// The steps of a move that leave the minion where it is: deciding which key to trust, and being accepted.
import { type MinionConfig, masterAddresses, masterChoiceIn } from '@muster/config';
import { fingerprint, pause, unlessAborted } from '@muster/protocol';
import type { MoveRequest } from '@muster/runtime';
import { codeOf, type Dict, dict, MusterError, messageOf } from '@muster/values';
import { signInAsCaller } from '../link/caller-session.ts';
import { findRoute } from '../link/route.ts';
import { trySignIn } from '../link/trial.ts';
import { hasSeededPin, knownMasterKey } from '../master-key.ts';

const ASK_AGAIN_MS = 1000;
/** Answers that waiting does not change. */
const FINAL = ['KEY_REJECTED', 'MASTER_KEY_MISMATCH'];

export function pinnedFingerprint(config: MinionConfig): string | undefined {
  const pem = knownMasterKey(config);
  return pem && fingerprint(pem, config.hash_type);
}

/** The options of the new master. A minion that was told which key to trust never goes back to trusting the first it meets. */
export function optionsFor(config: MinionConfig, request: MoveRequest): Dict {
  const { master, master_port, publish_port } = request;
  const isTold = Boolean(config.master_finger) || hasSeededPin(config);
  const master_finger =
    request.master_finger ?? (isTold ? (pinnedFingerprint(config) ?? config.master_finger) : undefined);
  const given = dict({ master: master.length === 1 ? master[0] : master, master_port, publish_port, master_finger });
  return new Map([...masterChoiceIn(config.opts), ...given]);
}

/** Gives the fingerprint of the first master that shows a key which `target` trusts. It tells no master who asks. */
export async function lookAtMasterKey(target: MinionConfig): Promise<string> {
  let failure: unknown;
  for (const master of masterAddresses(target)) {
    const trial = await findRoute(target, master, 0).then(
      (route) => trySignIn(target, route, undefined, target.auth_timeout * 1000),
      (error: unknown) => ({ masterKey: undefined, failure: error }),
    );
    if (trial.masterKey) return trial.masterKey.fingerprint;
    failure ??= trial.failure;
  }
  throw failure;
}

/** Signs in as a caller until the master accepts the key, and gives the id of its store. */
export async function untilAccepted(target: MinionConfig, signal: AbortSignal): Promise<string | undefined> {
  let trouble = 'The master does not answer';
  for (; !signal.aborted; await pause(ASK_AGAIN_MS, signal)) {
    try {
      const signingIn = signInAsCaller(target).then((session) => session.leave().then(() => session));
      const session = await unlessAborted(signingIn, signal);
      if (session) return session.store;
    } catch (error) {
      if (FINAL.includes(codeOf(error) ?? '')) throw error;
      trouble = messageOf(error);
    }
  }
  throw new MusterError('NOT_ACCEPTED', trouble);
}
