// A peer is a minion that starts jobs or runners. It is held to its entries in `peer` and `peer_run` as a user is to an
// access list. Its jobs are owned by its key, so that a later machine with the same id cannot read their returns.
import { type Applicant, authoriseCall, authoriseJob, PeerRules, Rights, refusal } from '@muster/access';
import type { MasterConfig } from '@muster/config';
import {
  encode,
  fingerprint,
  type Handlers,
  type peerMethods,
  type Requester,
  withHonestWords,
} from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Audit } from '../audit/audit.ts';
import type { Clock } from '../clock.ts';
import type { Fleet, TargetExpression } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { OwnJobs } from '../runners/runner-jobs.ts';
import type { Store } from '../store/store.ts';
import { TimeShare } from '../time-share.ts';
import { type Rate, RateLimit } from './rate-limit.ts';

const RATE: Rate = { perSecond: 10, burst: 500, what: 'jobs or runners' };
/** A runner may take a process of its own. */
const MAX_OPEN_RUNNERS = 16;
const MAX_TIMEOUT_SECONDS = 86_400;
const MAX_WAIT_SECONDS = 30;

export interface PeerParts {
  readonly config: Pick<MasterConfig, 'peer' | 'peer_run' | 'nodegroups'>;
  readonly store: Pick<Store, 'job'>;
  readonly keyRing: Pick<KeyRing, 'keyOf'>;
  readonly fleet: Pick<Fleet, 'resolve'>;
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly ledger: Pick<JobLedger, 'read'>;
  readonly audit: Pick<Audit, 'record'>;
  readonly clock: Clock;
  ownJobs(): Pick<OwnJobs, 'start'>;
}

const clamped = (seconds: number, most: number): number => Math.min(Math.max(seconds || 0, 0), most);

export function peerHandlers(parts: PeerParts): Handlers<typeof peerMethods, Requester> {
  const { store, keyRing, fleet, dispatcher, ledger, audit } = parts;
  const rules = new PeerRules(parts.config);
  const rateLimit = new RateLimit(parts.clock, RATE);
  const timeShare = new TimeShare(true);
  const openRunners = new Map<string, number>();

  const starterOf = (id: string) => ({
    user: `peer:${id}`,
    origin: `peer ${id}`,
    owner: `peer ${id} ${fingerprint(keyRing.keyOf(id)?.pem ?? '', 'sha256')}`,
  });
  const applicant = (id: string, secrets?: string[]): Applicant => ({
    ...starterOf(id),
    rights: new Rights(rules.of(id), fleet),
    audit: (note) => audit.record({ ...note, secrets }),
  });

  return {
    async 'peer.publish'(request, { who: { id } }) {
      rateLimit.charge(id, encode(request).length);
      const { tgt, tgt_type, ret, secrets, cause } = request;
      const calls = request.calls.map(withHonestWords);
      const who = applicant(id, secrets);
      const refuse = (reason: string): Error => refusal(who, { action: 'job', calls, tgt, tgt_type }, reason);
      if (calls.length === 0) throw new MusterError('INVALID_VALUE', 'A job takes at least one call');
      // That would lend it the rights of the other peer.
      if (calls.some(({ fun }) => fun.startsWith('publish.'))) throw refuse('A peer may not have another one publish');
      // Before its target is matched, which costs time and so could tell it something.
      if (!rules.of(id).some(({ scope }) => scope === 'minions'))
        throw refuse(`The master's peer has no entry for ${id}`);
      const target = { tgt, tgt_type, delimiter: ':', minionTurns: timeShare.turnsFor(id) };
      const select = async (asked: TargetExpression) => ({
        ...(await fleet.resolve({ ...asked, awaitsArrivals: true })),
        present: [],
      });
      const grant = await authoriseJob(who, { target, calls, ret_kwargs: undefined }, select);
      const { jid, minions } = await dispatcher.publish({
        ...target,
        ...starterOf(id),
        peer: id,
        within: grant.within,
        among: [...grant.minions, ...grant.undecided],
        calls,
        multi: calls.length > 1,
        ret,
        timeout: clamped(request.timeout, MAX_TIMEOUT_SECONDS) || undefined,
        secrets,
        cause,
      });
      return { jid, minions };
    },

    async 'peer.read'({ jid, cursor, wait }, { who: { id } }) {
      if ((await store.job(jid))?.owner !== starterOf(id).owner)
        throw refusal(applicant(id), { action: 'read' }, `${id} has not published a job ${jid}`);
      const waitMs = Math.ceil(clamped(wait, MAX_WAIT_SECONDS) * 1000);
      return ledger.read(jid, cursor, waitMs > 0 ? AbortSignal.timeout(waitMs) : AbortSignal.abort());
    },

    async 'peer.run'(request, { who: { id } }) {
      rateLimit.charge(id, encode(request).length);
      const [call, { secrets, cause }] = [withHonestWords(request.call), request];
      authoriseCall(applicant(id, secrets), 'runner', call);
      const open = openRunners.get(id) ?? 0;
      if (open >= MAX_OPEN_RUNNERS)
        throw new MusterError('RATE_LIMITED', `A minion may have ${MAX_OPEN_RUNNERS} runners under way`);
      openRunners.set(id, open + 1);
      try {
        const { finished } = await parts
          .ownJobs()
          .start('runner', { call, ...starterOf(id), secrets, cause, async: false });
        return await finished;
      } finally {
        openRunners.set(id, (openRunners.get(id) ?? 1) - 1);
      }
    },
  };
}
