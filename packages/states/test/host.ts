import { MusterError, t } from '@muster/values';
import { blocked, failed, runStates, stateDefinerFor, unchanged } from '../src/index.ts';
import { compile, plain } from './tree.ts';

const define = stateDefinerFor((context) => context);

/**
 * A machine that only keeps a log. Its states are named for what they do: `m.same`, `m.change`, `m.fail` and so on.
 * Its commands are `exit N`, and its one function is `echo`.
 */
export class FakeHost {
  /** What was done to the machine, in order. */
  log = [];
  commands = [];
  sleeps = [];
  umask = 0o22;
  states = new Map(this.#states().map((state) => [state.name, state]));

  #change(entry, work = () => {}) {
    const apply = () => {
      this.log.push(entry);
      return work();
    };
    return { kind: 'change', would: 'would change', done: 'changed', steps: [{ changes: { did: entry }, apply }] };
  }

  #states() {
    const state = (name, plan, more = {}) =>
      define({ name: `m.${name}`, summary: '', params: { name: t.text, after: t.int.default(0) }, plan, ...more });
    const react = ({ name }, _, { changed }) => this.#change(`${name} reacts to ${changed.join(', ')}`);
    const attempts = (name) => this.log.filter((entry) => entry === name).length;
    let open = () => {};
    const gate = new Promise((resolve) => {
      open = resolve;
    });
    return [
      state('same', () => unchanged('same')),
      state('fail', () => failed('failed')),
      state('blocked', () => blocked('blocked')),
      state('change', ({ name }) => this.#change(name)),
      state('throw', ({ name }) => this.#change(name, () => Promise.reject(new Error('broke')))),
      state('flaky', ({ name, after }) => this.#change(name, () => ({ result: attempts(name) > after }))),
      state('umask', () => this.#change(this.umask.toString(8))),
      state('wait', ({ name }) => this.#change(name, () => gate)),
      state('release', ({ name }) => this.#change(name, open)),
      state('service', () => unchanged('runs'), { react }),
      state('start', ({ name }) => this.#change(name), { react }),
    ];
  }

  exitStatus = async (command) => {
    this.commands.push(command);
    if (!command.startsWith('exit ')) throw new MusterError('EXECUTION_FAILED', 'no such user');
    return Number(command.slice('exit '.length));
  };
  call = async (fun, { args }) => ({ value: args[0], retcode: fun === 'echo' ? 0 : 1 });
  exists = (path) => path.startsWith('/there');
  sleep = async (milliseconds) => void this.sleeps.push(milliseconds);
  setUmask = (mask) => {
    const before = this.umask;
    this.umask = mask;
    return before;
  };
  meetsGlobalConditions = async () => true;
  nearest = () => [];
  contextFor() {}
  acted() {}
  started() {}
  async finished() {}
}

function verdictOf({ result, changes, comment }) {
  if (result === false) return comment.startsWith('One or more requisite failed') ? 'held' : 'failed';
  if (result === null) return 'pending';
  if (comment.startsWith('Not run') || /condition is|exists?$/.test(comment)) return 'skipped';
  return Object.keys(changes).length > 0 ? 'changed' : 'same';
}

/** `verdicts` has a word for each state, in the order of the run: `a:changed b:held`. */
export async function run(sls, options = {}, host = new FakeHost()) {
  const returned = await runStates(await compile(sls), host, { test: false, failhard: false, ...options });
  const ordered = Object.values(plain(returned)).sort((a, b) => a.__run_num__ - b.__run_num__);
  return {
    host,
    results: Object.fromEntries(ordered.map((result) => [result.__id__, result])),
    verdicts: ordered.map((result) => `${result.__id__}:${verdictOf(result)}`).join(' '),
  };
}
