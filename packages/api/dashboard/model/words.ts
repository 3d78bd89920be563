export const formatCount = (count: number): string => count.toLocaleString('en');

export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const contains = (text: string, search: string): boolean =>
  text.toLowerCase().includes(search.trim().toLowerCase());

/** By code unit, as the master orders ids, and the same in every locale. */
export const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);
