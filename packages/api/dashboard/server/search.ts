/** Bounds the work of one search. The user can then ask for older entries. */
const MAX_REQUESTS = 20;

/** The server ends a search that takes long, and says where to go on. This goes on until something is found. */
export async function firstFilledPage<Page extends { next?: string | number }>(
  before: string | undefined,
  read: (before: string | number | undefined) => Promise<Page>,
  entriesOf: (page: Page) => readonly unknown[],
): Promise<Page> {
  let page = await read(before);
  for (let requests = 1; entriesOf(page).length === 0 && page.next && requests < MAX_REQUESTS; requests++)
    page = await read(page.next);
  return page;
}
