import { expect, test } from 'vitest';
import { statesIn } from '../dashboard/model/states.ts';

test('the dashboard shows a preview that is in pchanges', () => {
  const state = { result: null, comment: '', changes: {}, pchanges: { shell: '/bin/sh' }, __run_num__: 0 };
  expect(statesIn({ 'user_|-ann_|-ann_|-present': state })).toMatchObject([
    { verdict: 'would_change', changes: { shell: '/bin/sh' } },
  ]);
});
