import { type Logger, loadMinionConfig, type MinionConfig, minionPaths, vaultSecrets } from '@muster/config';
import { grainsFor } from '@muster/custom';
import { systemHost } from '@muster/host';
import { type CompiledPillar, currentCause, isNobodyListening, type PillarRequest } from '@muster/protocol';
import { MaskedJob, type MinionRuntime, restricted, Secrets, type Tables } from '@muster/runtime';
import { errorsOf, hasErrors } from '@muster/targeting';
import { type Dict, dict, MusterError, t } from '@muster/values';
import { askDaemon, type DaemonLink, daemonCaller, tellDaemon } from './daemon-socket.ts';
import { summaryOf } from './jobs/execute.ts';
import { Journal } from './jobs/journal.ts';
import { fingerprintOf } from './keys.ts';
import { askForMove } from './moving/request.ts';
import { isOwnRequest, type MasterCaller, ownEnvironments, type Trees } from './trees.ts';

export interface RuntimeParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly tables: Tables;
  readonly grains: Dict;
  readonly master: MasterCaller;
  readonly trees: Trees;
  /** Without one, each call to the daemon has a connection of its own. */
  readonly link?: DaemonLink;
  /** Passes the news on: the daemon to the master, and any other process to the daemon. */
  afterRefresh(what: 'grains' | 'pillar'): Promise<void>;
  readonly onProgress?: ((state: Dict, total: number) => void) | undefined;
  /** `onProgress` hears only of the runs that ask for it. */
  readonly isUnwatched?: boolean;
  readonly openOutput?: MinionRuntime['services']['events']['openOutput'];
}

export interface Runtime extends MinionRuntime {
  /** Takes grains that another process has collected. */
  holdGrains(collected: Dict): void;
  /** Takes a pillar that was compiled earlier. */
  holdPillar(compiled: CompiledPillar): void;
  /** Compiles the pillar. A state run that follows at once uses this one, and does not compile it again. */
  loadPillar(): Promise<void>;
}

export const noMaster: MasterCaller = {
  call: () => Promise.reject(new MusterError('NO_MASTER', 'This needs a master, and the minion runs without one')),
};

/** What functions see of a minion. The daemon, a job's process and `salt-call` differ only in the parts. */
export function createRuntime(parts: RuntimeParts): Runtime {
  const { config, master, trees, link = (patienceMs) => daemonCaller(config, patienceMs) } = parts;
  const journal = new Journal(minionPaths(config).journalDir);
  const secrets = new Secrets(vaultSecrets(config.opts));
  const own = ownEnvironments(config);
  let { grains } = parts;
  let pillar = dict();
  let justCompiled: CompiledPillar | undefined;

  function holdPillar(compiled: CompiledPillar): void {
    secrets.add(compiled.secrets);
    pillar = compiled.pillar;
  }

  async function compilePillar(request: PillarRequest): Promise<CompiledPillar> {
    const compiled = (isOwnRequest(config, request) && justCompiled) || (await trees.compilePillar(grains, request));
    justCompiled = undefined;
    secrets.add(compiled.secrets);
    return compiled;
  }

  return {
    config,
    host: systemHost,
    tables: restricted(parts.tables, config, () => ({ grains, pillar })),
    log: secrets.guard(parts.log),
    get grains() {
      return grains;
    },
    get pillar() {
      return pillar;
    },
    holdGrains(collected) {
      grains = collected;
    },
    holdPillar,
    async loadPillar() {
      justCompiled = await trees.compilePillar(grains, own);
      holdPillar(justCompiled);
    },
    services: {
      files: trees.files,
      secrets,
      master: master === noMaster ? undefined : master,
      data: {
        compilePillar,
        async refreshPillar() {
          const [compiled] = await Promise.all([trees.compilePillar(grains, own), parts.afterRefresh('pillar')]);
          justCompiled = undefined;
          if (!hasErrors(compiled.pillar) || hasErrors(pillar)) holdPillar(compiled);
          return errorsOf(compiled.pillar);
        },
        async refreshGrains() {
          // As in Salt, grains are the one option that is read from the configuration again.
          grains = await grainsFor({ ...config, grains: loadMinionConfig(config.config_dir).grains }, parts.log);
          justCompiled = undefined;
          await parts.afterRefresh('grains');
        },
      },
      events: {
        async send(tag, data) {
          await master.call('event.send', { tag, data: secrets.mask(data), cause: currentCause() });
        },
        fire: async (tag, data) =>
          (await askDaemon(link, 'events.fire', { tag, data: t.dict.read(secrets.mask(data)) })) !== undefined,
        reportProgress(state, total, isAsked) {
          if (isAsked || !parts.isUnwatched) parts.onProgress?.(secrets.shared(state), total);
        },
        openOutput: (streams) => parts.openOutput?.(streams),
      },
      jobs: {
        running: async () =>
          journal
            .running()
            .filter(({ pid }) => pid !== process.pid)
            .map((job) => ({ ...summaryOf({ ...job, calls: new MaskedJob(job).calls }), pid: job.pid })),
        isQueued: async (jid) => (await askDaemon(link, 'job.isWaiting', { jid })) ?? false,
        withdraw: async (jid) => (await askDaemon(link, 'job.withdraw', { jid })) ?? [],
        follow: async (jid) => journal.addFollower(jid),
      },
      daemon: {
        refreshAutomation: () => tellDaemon(link, 'refresh', { what: 'automation' }),
        runScheduledJob: (name) =>
          link(0)
            .call('schedule.run', { name })
            .then(
              () => true,
              (error) => (isNobodyListening(error) ? false : Promise.reject(error)),
            ),
        moveToMaster: (request) => askForMove(config, request),
        updateEnvironment: (changes) => tellDaemon(link, 'environment.update', { changes }),
        fingerprint: (whose, hash) => fingerprintOf(config, whose, hash),
      },
    },
  };
}
