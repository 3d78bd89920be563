/** Reads the `NAME=value` lines of files such as os-release and /etc/environment. */
export function parseAssignments(text: string): Map<string, string> {
  const assignments = new Map<string, string>();
  for (const [, name = '', raw = ''] of text.matchAll(/^[ \t]*(?:export +)?([A-Za-z_]\w*)=(.*)$/gm)) {
    const value = raw.trim();
    const [, quote, quoted = value] = /^(["'])(.*)\1$/.exec(value) ?? [];
    assignments.set(name, quote === "'" ? quoted : quoted.replace(/\\([$"'\\`])/g, '$1'));
  }
  return assignments;
}
