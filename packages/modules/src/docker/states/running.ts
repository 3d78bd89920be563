import {
  applyPlan,
  defineState,
  flag,
  type Observer,
  type Plan,
  planChange,
  type State,
  type Step,
  seconds,
  unsupported,
  unused,
} from '@muster/runtime';
import { blocked, failed, type StepResult, unchanged } from '@muster/states';
import { type InferFields, messageOf, t } from '@muster/values';
import { askedOf, differencesOf } from '../comparison.ts';
import { type Container, conditionOf, create, findContainer, signal } from '../containers.ts';
import { engineDefaults } from '../defaults.ts';
import { type Definition, definitionOf, definitionParameters } from '../definition.ts';
import { networkDifferences } from '../endpoint-comparison.ts';
import { connect, connectsWithMac, disconnect, samePlace } from '../endpoints.ts';
import { type ActingEngine, type Engine, type JsonObject, withEngine } from '../engine.ts';
import { findImage, type Image, pull } from '../images.ts';
import { networkNames } from '../networks.ts';
import { recalled, remember } from '../records.ts';
import { expectRunning, replace } from '../replacement.ts';
import { guarded } from '../reports.ts';

const params = {
  name: t.text,
  image: t.text.about('It is pulled if the engine lacks it.'),
  force: flag.default(false).about('Replaces the container even if nothing differs.'),
  watch_action: t.text.default('force').about('When a watched state changes: force, or a signal such as SIGHUP.'),
  start: flag.default(true).about('With False, it is started only when it is first made.'),
  shutdown_timeout: seconds.optional().about('How long the old container may take to stop.'),
  ...definitionParameters,
  send_signal: unsupported(false, 'Give watch_action a signal.'),
  group: unused,
};

type Arguments = InferFields<typeof params>;

/** A plan that has the state's arguments, the engine and the definition at hand. */
class Running {
  readonly #key: string;

  constructor(
    private readonly args: Arguments,
    private readonly definition: Definition,
    private readonly engine: Engine,
    /** Whether a watched state has changed. */
    private readonly isWatched: boolean,
  ) {
    this.#key = `container ${args.name}`;
  }

  async plan(context: Observer): Promise<Plan> {
    const { args, engine } = this;
    const lacking = await missingNetworks(engine, this.definition);
    if (lacking) return lacking;
    const [old, image] = [await findContainer(engine, args.name), await findImage(engine, args.image)];
    if (!image) return this.#pulling(old);
    if (!old) return this.#planOf('created', this.#creation(image));
    const isForced = args.force || (this.isWatched && args.watch_action === 'force');
    const asked = recalled(context, this.#key, old.Id);
    const facts = { container: old, asked, isPodman: engine.isPodman };
    const differences: JsonObject = differencesOf(this.definition, {
      ...facts,
      image: image.Config ?? {},
      defaults: await engineDefaults(context, engine),
      ids: await this.#sharedIds(),
    });
    const moves = networkDifferences(this.definition, facts);
    // Only a new container gets the engine's default network back.
    if (!this.definition.networks && asked?.was('networks', true))
      differences.Networks = Object.fromEntries(
        Object.keys(old.NetworkSettings.Networks ?? {}).map((name) => [
          name,
          { IPConfiguration: { old: 'connected', new: 'default' } },
        ]),
      );
    const hasNewImage = old.Image !== image.Id;
    const cannotMove =
      !connectsWithMac(engine) &&
      Object.keys(moves).some(
        (name) => this.definition.Config.MacAddress || this.definition.networks?.[name]?.MacAddress,
      );
    if (hasNewImage || isForced || cannotMove || Object.keys(differences).length > 0) {
      const container = { ...differences, ...(Object.keys(moves).length > 0 && { Networks: moves }) };
      const isOnlyForced = !hasNewImage && Object.keys(container).length === 0;
      const plan = this.#planOf(
        'replaced',
        this.#replacement(
          context,
          old,
          {
            container: Object.keys(container).length > 0 ? container : undefined,
            image: hasNewImage ? { old: old.Image, new: image.Id } : undefined,
          },
          isForced,
        ),
      );
      return isOnlyForced ? { ...plan, cause: args.force ? 'routine' : 'watch' } : plan;
    }
    return this.#inPlace(old, moves);
  }

  #planOf(verb: string, ...steps: Step[]): ReturnType<typeof planChange> {
    const subject = `The container ${this.args.name}`;
    return planChange({ would: `${subject} would be ${verb}`, done: `${subject} was ${verb}` }, ...steps);
  }

  async #sharedIds(): Promise<Map<string, string>> {
    const ids = new Map<string, string>();
    for (const field of ['NetworkMode', 'PidMode', 'IpcMode']) {
      const [, name] = /^container:(.+)/.exec(String(this.definition.HostConfig[field])) ?? [];
      const other = name && (await findContainer(this.engine, name));
      if (other) ids.set(field, other.Id);
    }
    return ids;
  }

  /** What else differs is known only once the image is there. */
  #pulling(old: Container | undefined): Plan {
    const { image } = this.args;
    return this.#planOf(
      `${old ? 'replaced' : 'created'}, after a pull of ${image}`,
      {
        changes: { image: { old: old?.Image ?? null, new: image } },
        apply: async (acting) => ({ changes: { image: await pull(this.engine.actingFor(acting), image) } }),
      },
      { changes: {}, apply: async (acting) => applyPlan(await this.plan(acting), acting) },
    );
  }

  #remember(engine: ActingEngine, id: string): Promise<void> {
    return remember(engine.runtime, this.#key, id, askedOf(this.definition));
  }

  #creation(image: Image): Step {
    const { args, definition } = this;
    return {
      changes: { image: { old: null, new: image.Id }, state: { old: null, new: 'running' } },
      apply: async (acting): Promise<StepResult> => {
        const engine = this.engine.actingFor(acting);
        const { Id, Warnings } = await create(engine, args.image, args.name, definition);
        const report = (now: string) => ({
          changes: { container_id: { added: Id }, state: { old: null, new: now } },
          warnings: Warnings?.length ? Warnings : undefined,
        });
        try {
          await this.#remember(engine, Id);
          await signal(engine, Id, 'start');
          if (args.start) await expectRunning(engine, Id, true);
          const made = await findContainer(engine, Id);
          return report(made ? conditionOf(made) : 'stopped');
        } catch (error) {
          return {
            ...report('stopped'),
            result: false,
            comment: `The container ${args.name} was created, but: ${messageOf(error)}`,
          };
        }
      },
    };
  }

  #replacement(context: Observer, old: Container, reasons: JsonObject, isForced: boolean): Step {
    const { image, start, shutdown_timeout: timeout } = this.args;
    const [before, after] = [conditionOf(old), start ? 'running' : 'stopped'];
    const changes = { ...reasons, state: before === after ? undefined : { old: before, new: after } };
    return {
      changes: guarded(context, { ...changes, forced_update: isForced || undefined }),
      apply: async (acting) => {
        const engine = this.engine.actingFor(acting);
        const { Id, Warnings } = await replace(engine, old, { image, definition: this.definition, start, timeout });
        await this.#remember(engine, Id);
        return {
          changes: guarded(acting, { ...changes, container_id: { removed: [old.Id], added: Id } }),
          warnings: Warnings?.length ? Warnings : undefined,
        };
      },
    };
  }

  /** If the new place is refused, the container gets its old one back. */
  #move(old: Container, network: string, changes: JsonObject): Step {
    const [present, wanted] = [old.NetworkSettings.Networks?.[network], this.definition.networks?.[network]];
    return {
      changes: { container: { Networks: { [network]: changes } } },
      apply: async (acting) => {
        const engine = this.engine.actingFor(acting);
        if (present) await disconnect(engine, old.Id, network);
        if (!wanted) return;
        await connect(engine, old.Id, network, wanted).catch(async (error) => {
          if (present) await connect(engine, old.Id, network, samePlace(engine, old.Id, present));
          throw error;
        });
      },
    };
  }

  #inPlace(old: Container, moves: Record<string, JsonObject>): Plan {
    const { name, start, watch_action } = this.args;
    const condition = conditionOf(old);
    if (condition === 'paused' && start) return failed(`The container ${name} is paused`);
    if (old.State.Restarting && start)
      return failed(`The container ${name} keeps ending, last with status ${old.State.ExitCode}`);
    // New networks come first, so that it keeps the old ones if those fail.
    const order = Object.entries(moves).sort(
      ([a], [b]) => Number(!this.definition.networks?.[a]) - Number(!this.definition.networks?.[b]),
    );
    const steps = order.map(([network, changes]) => this.#move(old, network, changes));
    const verbs = steps.length > 0 ? ['connected to its networks'] : [];
    if (steps.length > 0)
      steps.push({ changes: {}, apply: (acting) => this.#remember(this.engine.actingFor(acting), old.Id) });
    if (condition === 'stopped' && start) {
      verbs.push('started');
      steps.push({
        changes: { state: { old: condition, new: 'running' } },
        apply: async (acting) => {
          await signal(this.engine.actingFor(acting), old.Id, 'start');
          await expectRunning(this.engine.actingFor(acting), old.Id, false);
        },
      });
    } else if (condition === 'running' && this.isWatched) {
      verbs.push(`sent ${watch_action}`);
      steps.push({
        changes: { signal: watch_action },
        apply: (acting) => signal(this.engine.actingFor(acting), old.Id, 'kill', { signal: watch_action }),
      });
      if (steps.length === 1) return { ...this.#planOf(verbs.join(), ...steps), cause: 'watch' };
    }
    return steps.length > 0
      ? this.#planOf(verbs.join(' and '), ...steps)
      : unchanged(`The container ${name} is as it should be`);
  }
}

export async function missingNetworks(engine: Engine, { networks }: Definition): Promise<Plan | undefined> {
  const known = networks ? await networkNames(engine) : [];
  const missing = Object.keys(networks ?? {}).filter((name) => !known.includes(name));
  return missing.length > 0 ? blocked(`There is no network ${missing.join(', ')}`) : undefined;
}

async function planRunning(args: Arguments, context: Observer, isWatched: boolean): Promise<Plan> {
  const definition = definitionOf(args);
  const plan = await withEngine(
    context,
    (engine) => new Running(args, definition, engine, isWatched).plan(context),
    args.client_timeout,
  );
  if (args.group === undefined) return plan;
  return { ...plan, warnings: ['group has no effect, as in Salt. Write user: USER:GROUP, or group_add'] };
}

export function runningState(): State {
  return defineState({
    name: 'docker_container.running',
    summary: 'Make sure that a container runs with these settings. It is replaced if they or its image differ.',
    params,
    plan: (args, context, watched) => planRunning(args, context, watched !== undefined),
    react: (args, context) => planRunning(args, context, true),
  });
}
