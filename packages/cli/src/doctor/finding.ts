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
