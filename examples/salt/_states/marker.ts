import { existsSync, writeFileSync } from 'node:fs';
import { change, defineState, t, unchanged } from 'muster/module';

export const present = defineState({
  name: 'marker.present',
  summary: 'Make sure that a marker file exists.',
  params: { name: t.text },
  plan({ name }) {
    if (existsSync(name)) return unchanged(`${name} exists`);
    return change({ comment: `${name} would be created`, changes: { created: name } }, () => {
      writeFileSync(name, '');
      return { comment: `${name} was created`, changes: { created: name } };
    });
  },
});
