// The minions of rollouts and the harness all append to one file. The order of its lines is therefore the order in which
// things happened, whatever the hosts' clocks say. A line is a word, the rollout's number and the minion's folder.
import { appendFileSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const FILE = 'marks.rollouts';

/** In a minion's shell. */
export const OWN_FOLDER = `"\${MARKS%/*}"`;

export const markCommand = (word, number) => `echo ${word} ${number} ${OWN_FOLDER} >> ${OWN_FOLDER}/../${FILE}`;

export function leaveMark(root, word, number, id = '-') {
  appendFileSync(join(root, FILE), `${word} ${number} ${id}\n`);
}

/** Each `{ word, number, id, place }`. A mark with the number 0 concerns every rollout. */
export function parseMarks(lines) {
  return lines.map((line, place) => {
    const [word, number, ...folder] = line.split(' ');
    return { word, number: Number(number), id: basename(folder.join(' ')), place };
  });
}

export function readMarks(root) {
  return parseMarks(readFileSync(join(root, FILE), { encoding: 'utf8', flag: 'a+' }).split('\n').filter(Boolean));
}

/**
 * Each run of a rollout's command, in order, as `{ id, from, to, hasEnded, hasPassed }`. It lasts from its start until
 * its end or a power cut, and then until its gate first passes.
 */
export function flightsOf(marks, number) {
  const own = marks.filter((mark) => mark.number === number || mark.number === 0);
  return own
    .filter(({ word }) => word === 'start')
    .map(({ id, place: from }) => {
      const next = (...words) => own.find((mark) => mark.id === id && mark.place > from && words.includes(mark.word));
      const [last, passed] = [next('end', 'cut'), next('passed')];
      const to = Math.max(last?.place ?? Number.POSITIVE_INFINITY, passed?.place ?? 0);
      return { id, from, to, hasEnded: last?.word === 'end', hasPassed: passed !== undefined };
    });
}
