import { expect, test } from 'vitest';
import { maskCommandLines } from '../src/masking/command-lines.ts';

test.each([
  ['mysql --password=hunter2 -e x', 'mysql --password=# -e x'],
  ["cd /; PGPASSWORD='a b' psql", 'cd /; PGPASSWORD=# psql'],
  ['login --api-key abc --user ann', 'login --api-key # --user ann'],
  ['curl -H "Authorization: Bearer abc.def" x', 'curl -H "Authorization: Bearer #" x'],
  ['curl x?a=1&token=abc&b=2', 'curl x?a=1&token=#&b=2'],
  ['login --password --stdin; cat --token-file /a', 'login --password --stdin; cat --token-file /a'],
  ['x token=$(reboot) token="$(reboot)" token=a;reboot', 'x token=$(reboot) token="$(reboot)" token=#;reboot'],
])('%s', (line, shown) => {
  expect(maskCommandLines([line])).toEqual([shown.replaceAll('#', '**********')]);
});
