export const formatCount = (count: number): string => count.toLocaleString('en');

export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const contains = (text: string, search: string): boolean =>
  text.toLowerCase().includes(search.trim().toLowerCase());
