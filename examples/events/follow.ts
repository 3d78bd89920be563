// Prints who comes and goes. It keeps its place in a file, so after a restart it has missed nothing.
//
//   npx tsx examples/events/follow.ts [CURSOR_FILE]
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'muster/client';

const cursorFile = process.argv[2] ?? 'presence.cursor';
const client = await connect();
if (!existsSync(cursorFile)) writeFileSync(cursorFile, await client.eventCursor());
console.error('Listening');

for await (const { data, cursor } of client.events({
  tag: 'muster/presence/*',
  since: readFileSync(cursorFile, 'utf8'),
})) {
  console.log(data.get('id'), data.get('change'), data.get('reason'));
  writeFileSync(cursorFile, cursor);
}
