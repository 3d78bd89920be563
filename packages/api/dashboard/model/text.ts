import Anser from 'anser';

/** A stretch of a line in one style. */
export interface Span {
  readonly text: string;
  readonly classes?: string;
}

/** A terminal's colours are mapped to the theme's, and backgrounds are left out, so no code can hide text. */
const TONES: Record<string, string> = {
  red: 'bad',
  green: 'good',
  yellow: 'warn',
  blue: 'busy',
  magenta: 'busy',
  cyan: 'busy',
};
/** A state's diff names no files. */
const EMPTY_DIFF_HEADER = /^--- ?\n\+\+\+ ?\n/;
const CONTROLS = /[^\t\n -\uffff]/g;
const CONTROL_PICTURES = 0x2400;
const ESCAPE = '\x1b';
/** `tput` writes this along with the end of a colour. */
const USUAL_CHARACTER_SET = `${ESCAPE}(B`;
/** The library would skip the text that follows a code which is not whole. */
const BROKEN_CODE = new RegExp(`${ESCAPE}(?!\\[\\??[\\d;]*[@-~])`, 'g');

const withControlsShown = (text: string): string =>
  text.replace(CONTROLS, (control) => String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0)));

const splitLines = (text: string): string[] => text.replace(/\n$/, '').split('\n');

export const isDiff = (text: string): boolean => /^@@ -\d.* @@/m.test(text);

/** A code in a diff is part of the file, so it is shown and not obeyed. */
export function diffLines(diff: string): Span[] {
  return splitLines(withControlsShown(diff.replace(EMPTY_DIFF_HEADER, ''))).map((text) => ({
    text,
    classes: text.startsWith('@@') ? 'hunk' : { '+': 'good', '-': 'bad' }[text.charAt(0)],
  }));
}

function classesOf({ fg, decorations }: Anser.AnserJsonEntry): string | undefined {
  const tone = TONES[fg?.replace(/^ansi-(bright-)?/, '')];
  return [tone && `tinted ${tone}`, decorations.includes('bold') && 'bold'].filter(Boolean).join(' ') || undefined;
}

/** What a program wrote for a terminal. Each step of a progress meter becomes a line. */
export function outputLines(output: string): Span[][] {
  const lines: Span[][] = [[]];
  const sound = output.replaceAll(USUAL_CHARACTER_SET, '').replace(BROKEN_CODE, withControlsShown);
  for (const part of Anser.ansiToJson(sound.replace(/\r+\n?/g, '\n'), { use_classes: true, remove_empty: true })) {
    const classes = classesOf(part);
    for (const [index, text] of withControlsShown(part.content).split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (text !== '') lines.at(-1)?.push({ text, classes });
    }
  }
  return lines.at(-1)?.length === 0 ? lines.slice(0, -1) : lines;
}
