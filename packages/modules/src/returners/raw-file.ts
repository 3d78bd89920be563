import { constants } from 'node:fs';
import type { Returner } from '@muster/runtime';
import { t } from '@muster/values';
import { lineReturner } from './line-returner.ts';

const { O_WRONLY, O_APPEND, O_CREAT } = constants;

export function rawFileReturner(): Returner {
  return lineReturner({
    name: 'rawfile_json',
    where: 'to a file',
    settings: { filename: t.string.default('/var/log/salt/events') },
    async write({ host }, { filename }, lines) {
      const { fs } = host;
      // Not every user of the machine is to read what jobs return.
      const descriptor = fs.openSync(filename, O_WRONLY | O_APPEND | O_CREAT, 0o640);
      try {
        host.appendWhole(filename, Buffer.from(lines));
        // The master then moves its position past these events.
        if (fs.fstatSync(descriptor).isFile()) fs.fdatasyncSync(descriptor);
      } finally {
        fs.closeSync(descriptor);
      }
    },
  });
}
