import { defineFunction, type ExecutionFunction, hashType } from '@muster/runtime';

function fingerprintFunction(name: string, whose: 'minion' | 'master', summary: string): ExecutionFunction {
  return defineFunction({
    name,
    summary,
    quick: true,
    params: { hash_type: hashType.optional() },
    run: ({ hash_type }, { services, config }) =>
      services.daemon.fingerprint(whose, hash_type ?? config.hash_type) ?? '',
  });
}

export function keyFunctions(): ExecutionFunction[] {
  return [
    fingerprintFunction('key.finger', 'minion', "Return the fingerprint of the minion's key."),
    fingerprintFunction(
      'key.finger_master',
      'master',
      "Return the fingerprint of the master's key that the minion has pinned.",
    ),
  ];
}
