/** Minions choose much of what a master logs, so nothing in it may move the cursor or forge a line. */
function visible(text: string): string {
  return text.replace(/[^ -~\xa0-\u2027\u202f-\u2065\u206a-\uffff]/g, (character) => {
    const code = character.charCodeAt(0).toString(16);
    if (character === '\n') return '\\n';
    return code.length <= 2 ? `\\x${code.padStart(2, '0')}` : `\\u${code}`;
  });
}

function fieldText(value: unknown): string {
  if (typeof value === 'string' && /^[^\s"=]+$/.test(value)) return value;
  const isError = typeof value === 'object' && value !== null && 'stack' in value && 'message' in value;
  return JSON.stringify(isError ? value.message : value);
}

/** Turns one of pino's JSON lines into `12:00:00 [WARNING ] message name=value`. */
export function readableLine(json: string): string {
  const { level, time, msg, pid: _pid, ...fields }: Record<string, unknown> = JSON.parse(json);
  const clock = new Date(String(time)).toTimeString().slice(0, 8);
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${fieldText(value)}`);
  return `${visible(`${clock} [${String(level).toUpperCase().padEnd(8)}] ${msg ?? ''}${details.join('')}`)}\n`;
}
