import { expect, test } from 'vitest';
import { parseLinkGroup } from './link-groups.ts';

test("Red Hat's record of an alternative is read, with families and absent followers", () => {
  expect(parseLinkGroup('manual\n/bin/java\njava.1\n/man/java.1\n\n/a\n@jdk17@1700\n\n/b\n5\n/b.1\n')).toEqual({
    link: '/bin/java',
    isAutomatic: false,
    priorities: new Map([
      ['/a', 1700],
      ['/b', 5],
    ]),
  });
});
