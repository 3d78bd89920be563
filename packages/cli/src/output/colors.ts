const CODES = {
  red: '0;31',
  green: '0;32',
  blue: '0;34',
  magenta: '0;35',
  cyan: '0;36',
  gray: '0;37',
  darkGray: '0;1;30',
  lightRed: '0;1;31',
  lightGreen: '0;1;32',
  lightYellow: '0;1;33',
  lightBlue: '0;1;34',
  lightMagenta: '0;1;35',
  white: '0;1;37',
} as const;

export type Color = keyof typeof CODES;
export type Paint = (color: Color, text: string) => string;

export const withColor: Paint = (color, text) => `\x1b[${CODES[color]}m${text}\x1b[0;0m`;
export const withoutColor: Paint = (_color, text) => text;
