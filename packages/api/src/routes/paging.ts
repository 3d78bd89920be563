import { t } from '@muster/values';
import { orText } from '../commands/text.ts';

export const MAX_PAGE = 500;

export const limit = orText(
  t.int.refined(`a whole number from 1 to ${MAX_PAGE}`, (value) =>
    value >= 1 && value <= MAX_PAGE ? value : undefined,
  ),
)
  .default(50)
  .about('The most entries to give.');
