import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const GROUPS = ['docs/getting-started', 'docs/guides', 'docs/how-it-works', 'docs/reference'];

function pagesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
}

/** A page without its code blocks, where a comment looks like a heading and `a[b](c)` like a link. */
function proseOf(page: string): string {
  return readFileSync(join(ROOT, page), 'utf8').replace(/^ *```.*?^ *```$/gms, '');
}

/** The page's relative links, with their paths taken from the root of the project. */
function linksOf(page: string): { path: string; anchor: string | undefined }[] {
  const text = proseOf(page).replace(/`[^`]*`/g, '');
  return [...text.matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    path: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** The anchors that GitHub gives to headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(['.', ...GROUPS].flatMap(pagesIn))('every link in %s leads to a file and a heading', (page) => {
  const broken = linksOf(page).filter(
    ({ path, anchor }) => !existsSync(join(ROOT, path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('every page is in one of the groups', () => {
  const folders = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.md'))
    .map((path) => join('docs', dirname(path)));
  expect([...new Set(folders)].sort()).toEqual(GROUPS);
});

describe.each(GROUPS)('the index of %s', (group) => {
  const index = join(group, 'README.md');

  test('lists every page of the group', () => {
    const listed = [index, ...linksOf(index).map(({ path }) => path)];
    expect(pagesIn(group).filter((page) => !listed.includes(page))).toEqual([]);
  });

  test('is linked from the README', () => {
    expect(linksOf('README.md').map(({ path }) => path)).toContain(index);
  });
});
