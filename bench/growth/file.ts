import { equal } from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { appendFileSync, createReadStream, mkdirSync } from 'node:fs';
import { MINION, type Part, startPair, timed } from './measure.ts';

const MB = 1_000_000;

/** Gives the file's SHA-256. Each block is numbered, so one in the wrong place would show. */
function writeFile(path: string, megabytes: number): string {
  const [block, hash] = [randomBytes(MB), createHash('sha256')];
  for (let number = 0; number < megabytes; number++) {
    block.writeUInt32BE(number);
    appendFileSync(path, block);
    hash.update(block);
  }
  return hash.digest('hex');
}

export const largeFile: Part = {
  size: 100,
  unit: 'MB',
  async measure(fleet, size) {
    mkdirSync(fleet.path('salt'));
    const expected = writeFile(fleet.path('salt/large'), size);
    await startPair(fleet);
    const target = fleet.path('copy');
    const args = [MINION, 'state.single', 'file.managed', target, 'source=salt://large'];
    const { figure } = await timed(fleet, '`file.managed` from the file server', 'salt', args);
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(target, { highWaterMark: MB })) hash.update(chunk);
    equal(hash.digest('hex'), expected);
    return [figure];
  },
};
