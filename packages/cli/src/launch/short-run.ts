import { setFlagsFromString } from 'node:v8';

/** Later releases of Node lack this flag, and would complain of it. */
const HAS_BUDGET = process.versions.node.startsWith('20.');
const DEFAULT_BUDGET = 66 * 1024;

function setBudget(bytes: number): void {
  if (HAS_BUDGET) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/**
 * V8's optimising compiler took a quarter of a state run's processor time, and most runs end before that pays off. So
 * only code that stays hot is optimised.
 */
export function tuneForShortRun(): void {
  setBudget(1_000_000);
}

/** V8 refuses bytecode that was made under other flags, and so Node's own. Its modules then load three times slower. */
export function untuned(require: (name: string) => unknown): (name: string) => unknown {
  const loaded = new Map<string, unknown>();
  return (name) => {
    if (loaded.has(name)) return loaded.get(name);
    setBudget(DEFAULT_BUDGET);
    try {
      return loaded.set(name, require(name)).get(name);
    } finally {
      tuneForShortRun();
    }
  };
}
