import { createHash, randomInt } from 'node:crypto';
import { ExecutionError, sleep } from '@muster/host';
import { count, defineFunction, type ExecutionFunction, flag, hashType, optionsOf, seconds } from '@muster/runtime';
import { float, int, isTruthy, messageOf, str, t, tuple, type Value } from '@muster/values';
import { moduleNames } from '../../sys/index.ts';

function timed(work: () => Value): Value {
  const started = performance.now();
  return tuple([work(), float((performance.now() - started) / 1000)]);
}

function fibonacci(position: number): Value {
  let [current, next] = [0n, 1n];
  for (let step = 0; step < position; step++) [current, next] = [next, current + next];
  return int(current);
}

/** As in Salt, the numbers are floats from the first halving on, and the final 1 is left out. */
function collatz(start: number): Value[] {
  const steps: Value[] = [];
  let halved = false;
  for (let current = BigInt(start); current !== 1n; ) {
    steps.push(halved ? float(Number(current)) : int(current));
    halved ||= current % 2n === 0n;
    current = current % 2n === 0n ? current / 2n : current * 3n + 1n;
  }
  return steps;
}

function randomHash(name: string): ExecutionFunction {
  return defineFunction({
    name,
    summary: 'Return the hash of a random number from 0 to size.',
    params: {
      size: count
        .refined('a whole number below 2^48', (size) => (size < 2 ** 48 - 1 ? size : undefined))
        .default(9_999_999_999),
      hash_type: hashType.optional(),
    },
    run: ({ size, hash_type }, { config }) =>
      createHash(hash_type ?? config.hash_type)
        .update(String(randomInt(size + 1)))
        .digest('hex'),
  });
}

function failingFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'test.exception',
      summary: 'Fail with the given message.',
      params: { message: t.text.default('Test Exception') },
      run({ message }) {
        throw new ExecutionError(message);
      },
    }),
    defineFunction({
      name: 'test.raise_exception',
      summary: "Fail with an error of the given name, or return False for a name that is not an error's.",
      example: 'TypeError oops',
      params: { name: t.text },
      rest: t.any,
      keywords: true,
      readOnly: true,
      run({ name, rest }) {
        if (!/^salt\.exceptions\.\w+$|(Error|Exception|Warning|Exit|Interrupt|Iteration)$/.test(name)) return false;
        throw new ExecutionError(`${name}: ${rest.map((part) => str(part)).join(', ')}`);
      },
    }),
    defineFunction({
      name: 'test.assertion',
      summary: 'Fail unless the argument is true.',
      example: 'False',
      params: { assertion: t.any },
      run({ assertion }) {
        if (!isTruthy(assertion)) throw new ExecutionError('the assertion is false');
        return null;
      },
    }),
    defineFunction({
      name: 'test.try',
      summary: 'Call a function with the given keywords, and return None if it fails.',
      example: 'test.echo text=hello',
      params: {
        module: t.text,
        return_try_exception: flag.default(false).about("Returns the error's message instead."),
      },
      keywords: true,
      relays: true,
      run: ({ module, return_try_exception, keywords }, { call }) =>
        call(module, { args: [], kwargs: new Map([...keywords].map(([name, value]) => [str(name), value])) }).catch(
          (error: unknown) => (return_try_exception ? messageOf(error) : null),
        ),
    }),
  ];
}

export function testExercises(): ExecutionFunction[] {
  return [
    ...failingFunctions(),
    randomHash('test.random_hash'),
    randomHash('test.rand_str'),
    defineFunction({
      name: 'test.sleep',
      summary: 'Wait for some seconds, then return True.',
      example: '20',
      params: { length: seconds },
      run: ({ length }) => sleep(length * 1000).then(() => true),
    }),
    defineFunction({
      name: 'test.rand_sleep',
      summary: 'Wait for a random time of up to max seconds, then return True.',
      example: '10',
      params: { max: seconds.default(60) },
      run: ({ max }) => sleep(Math.random() * max * 1000).then(() => true),
    }),
    defineFunction({
      name: 'test.fib',
      summary: 'Return the Fibonacci number at a position, and the seconds that it took.',
      example: '30',
      params: { num: count },
      run: ({ num }) => timed(() => fibonacci(num)),
    }),
    defineFunction({
      name: 'test.collatz',
      summary: 'Return the Collatz sequence from a number, and the seconds that it took.',
      example: '27',
      params: { start: count.refined('a whole number, 1 or more', (start) => (start >= 1 ? start : undefined)) },
      run: ({ start }) => timed(() => collatz(start)),
    }),
    defineFunction({
      name: 'test.cross_test',
      summary: 'Call another function as a template would.',
      example: "test.echo '[hello]'",
      params: { func: t.text, args: t.list(t.any).optional() },
      run: ({ func, args = [] }, { call }) => call(func, { args, kwargs: new Map() }),
    }),
    defineFunction({
      name: 'test.attr_call',
      summary: 'Call grains.items as a template would.',
      run: (_, { call }) => call('grains.items', { args: [], kwargs: new Map() }),
    }),
    defineFunction({
      name: 'test.opts_pkg',
      summary: "Return the minion's options together with its grains.",
      run: (_, context) => optionsOf(context),
    }),
    defineFunction({
      name: 'test.provider',
      summary: 'Return the name that Salt has for the implementation of a module, or nothing for an unknown module.',
      example: 'cmd',
      params: { module: t.text },
      run: ({ module }, { tables }) => (moduleNames(tables.functions).includes(module) ? providerOf(module) : ''),
    }),
    defineFunction({
      name: 'test.providers',
      summary: 'Return the provider of every module.',
      run: (_, { tables }) => new Map(moduleNames(tables.functions).map((module) => [module, providerOf(module)])),
    }),
  ];
}

function providerOf(module: string): string {
  return module === 'cmd' ? 'cmdmod' : module === 'sys' ? 'sysmod' : module;
}
