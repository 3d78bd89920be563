// `muster doctor` follows the steps that a daemon takes to get connected, and changes no file. Each check yields
// findings, which say what was seen and what to do about it. `master.ts` and `minion.ts` list the checks of each role.
export interface Finding {
  /** Only a `problem` fails the command. */
  readonly level: 'ok' | 'note' | 'problem';
  readonly topic: string;
  readonly text: string;
  readonly advice?: string;
}

export function ok(topic: string, text: string): Finding {
  return { level: 'ok', topic, text };
}

export function note(topic: string, text: string, advice: string): Finding {
  return { level: 'note', topic, text, advice };
}

export function problem(topic: string, text: string, advice: string): Finding {
  return { level: 'problem', topic, text, advice };
}

/** For advice that is meant to be pasted: an id may hold anything. */
export function shellWord(text: string): string {
  return /^[\w.@:=+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
