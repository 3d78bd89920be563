import { MASK } from '@muster/config';
import type { FunctionCall, JobOrder } from '@muster/protocol';
import {
  callArguments,
  type Dict,
  dumpJson,
  isDict,
  isList,
  type Secrecy,
  splitKeyword,
  str,
  type Value,
} from '@muster/values';
import { BUILTIN_MARKS, STATE_MARKS } from './builtin-marks.ts';
import { isSecretName, type Marks } from './marks.ts';
import { Secrets } from './secrets.ts';
import { maskLeaves, withEntries, withItems } from './values.ts';

/** The keywords under which a function that forwards takes the other's name, and the other's positional arguments. */
const NAME_KEYWORDS = ['fun', 'function', 'mine_function', 'name'];
const ARGUMENT_LISTS: readonly Value[] = ['arg', 'args', 'job_args'];
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)([^\s/]+)@/g;
const PRIVATE_KEY = /(BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)([\s\w+/=\\]{40,})/g;

function marksNamed(name: string): Marks {
  if (name.startsWith('pillar.')) return { ...BUILTIN_MARKS[name], hasSecretReturn: true };
  return (Object.hasOwn(BUILTIN_MARKS, name) && BUILTIN_MARKS[name]) || {};
}

/** The marks of a call, with those of the function that it forwards to, whose arguments begin at `start`. */
function marksFor({ fun, arg }: FunctionCall): { own: Marks; inner: Marks; start: number } {
  const own = marksNamed(fun);
  if (!own.forwardsTo) return { own, inner: {}, start: 0 };
  if (own.forwardsTo === 'state') return { own, inner: STATE_MARKS, start: 0 };
  const { args, kwargs } = callArguments(arg);
  const prefix = own.forwardsTo === 'function' ? '' : `${own.forwardsTo}.`;
  const candidates = [...NAME_KEYWORDS.map((name) => kwargs.get(name)), ...args.slice(0, 2)];
  const marks = candidates.map((name) => (typeof name === 'string' ? marksNamed(prefix + name) : {}));
  const found = marks.findIndex((each) => Object.keys(each).length > 0);
  return { own, inner: marks[found] ?? {}, start: Math.max(0, found - NAME_KEYWORDS.length + 1) };
}

export function hasSecretReturn(call: FunctionCall): boolean {
  const { own, inner } = marksFor(call);
  return own.hasSecretReturn === true || inner.hasSecretReturn === true;
}

/** Masks arguments, and collects the texts of those that are secret. */
export class ArgumentMask {
  readonly texts: string[] = [];

  constructor(private readonly named: NonNullable<Marks['named']> = {}) {}

  as(secrecy: Secrecy | undefined, value: Value): Value {
    if (typeof value === 'boolean') return value;
    if (secrecy === 'unlisted') this.within(value);
    if (!secrecy) return this.within(value);
    return maskLeaves(value, (leaf) => {
      if (secrecy === 'secret' && typeof leaf !== 'boolean') this.texts.push(str(leaf));
    });
  }

  secrecyOf(name: Value): Secrecy | undefined {
    if (typeof name !== 'string') return undefined;
    if (Object.hasOwn(this.named, name)) return this.named[name];
    return isSecretName(name) ? 'secret' : undefined;
  }

  /** Goes by the names inside a value: its keys, a `name=` at the start of a text, a URL's password and a PEM key. */
  within(value: Value): Value {
    if (isDict(value)) return withEntries(value, (key, member) => [key, this.as(this.secrecyOf(key), member)]);
    if (isList(value)) return withItems(value, (item) => this.within(item));
    if (typeof value !== 'string') return value;
    const [, name = '', text = ''] = /^([\w.-]{1,100})=(.+)/s.exec(value) ?? [];
    if (this.secrecyOf(name)) return `${name}=${this.as(this.secrecyOf(name), text)}`;
    return value
      .replace(URL_PASSWORD, (_, start: string, password: string) => `${start}${this.as('secret', password)}@`)
      .replace(PRIVATE_KEY, (_, start: string, key: string) => `${start}${this.as('secret', key)}`);
  }
}

/** The words as typed, but for those whose arguments have been masked. */
function wordsFor(call: FunctionCall, arg: Value[], secrets: Secrets): string[] | undefined {
  const [given, shown] = [callArguments(call.arg, call.words), callArguments(arg)];
  if (!given.typed) return undefined;
  let position = 0;
  return call.words?.map((word) => {
    const [name] = splitKeyword(word) ?? [];
    const index = name === undefined ? position++ : -1;
    const [before, after] = [given, shown].map(({ args, kwargs }) =>
      name === undefined ? args[index] : kwargs.get(name),
    );
    if (after !== undefined && Object.is(before, after)) return secrets.shared(word);
    const text = after === undefined ? MASK : typeof after === 'string' ? after : dumpJson(after);
    return name === undefined ? text : `${name}=${text}`;
  });
}

function maskCall(call: FunctionCall, handed: Secrets): { call: FunctionCall; texts: string[] } {
  const { own, inner, start } = marksFor(call);
  const mask = new ArgumentMask({ ...inner.named, ...own.named });
  const asInnerArguments = (value: Value): Value =>
    isList(value) ? withItems(value, (item, index) => mask.as(inner.positional?.[index], item)) : value;
  const asKeywords = (keywords: Dict): Value =>
    mask.within(
      withEntries(keywords, (key, member) => [key, ARGUMENT_LISTS.includes(key) ? asInnerArguments(member) : member]),
    );
  let position = -1;
  const masked = withItems(call.arg, (value) => {
    if (isDict(value) && value.get('__kwarg__') === true) return asKeywords(value);
    position++;
    const secrecy = own.positional?.[position] ?? inner.positional?.[position - start];
    return mask.as(secrecy, position === start ? asInnerArguments(value) : value);
  });
  const arg = handed.shared(masked);
  if (arg === call.arg) return { call, texts: [] };
  // A function that takes text gets `1.10` as it was typed, and not as the number that it was read as.
  const typed = (call.words ?? []).flatMap((word) => {
    const [name = '', text = ''] = splitKeyword(word) ?? [];
    return mask.secrecyOf(name) === 'secret' ? [text] : [];
  });
  return { call: { fun: call.fun, arg, words: wordsFor(call, arg, handed) }, texts: [...mask.texts, ...typed] };
}

/**
 * A job as others may see it. Every event, listing and log line that tells of a job's arguments or returns is made
 * from one of these. `secrets` of the job are texts that its starter knew to be secret, such as decrypted ones.
 */
export class MaskedJob {
  readonly calls: FunctionCall[];
  /** The texts to hide in whatever the job gives. */
  readonly texts: string[];
  /** The job's `ret_kwargs`. */
  readonly returnerKeywords: Dict | undefined;
  readonly #secrets = new Secrets();

  constructor(private readonly job: Pick<JobOrder, 'calls' | 'multi' | 'secrets' | 'ret_kwargs'>) {
    this.#secrets.withhold(job.secrets ?? []);
    const masked = job.calls.map((call) => maskCall(call, this.#secrets));
    this.calls = masked.map(({ call }) => call);
    const keywords = new ArgumentMask();
    const shownKeywords = job.ret_kwargs && (keywords.within(job.ret_kwargs) as Dict);
    this.texts = [...(job.secrets ?? []), ...masked.flatMap(({ texts }) => texts), ...keywords.texts];
    this.#secrets.withhold(this.texts);
    this.returnerKeywords = shownKeywords && this.value(shownKeywords);
  }

  /** Anything else that comes from the job. Gives the same object if there was nothing to hide. */
  value<T extends Value>(value: T): T {
    return this.#secrets.shared(value);
  }

  returned(value: Value): Value {
    const { calls, multi } = this.job;
    const secret: Value[] = calls.filter(hasSecretReturn).map(({ fun }) => fun);
    if (secret.length === 0) return this.value(value);
    if (!multi || !isDict(value)) return this.value(maskLeaves(value));
    return this.value(withEntries(value, (fun, each) => [fun, secret.includes(fun) ? maskLeaves(each) : each]));
  }
}
