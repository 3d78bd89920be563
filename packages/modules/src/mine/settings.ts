import { type Dict, isDict } from '@muster/values';

/** The configuration's win over those of the pillar and the grains. */
export function mineFunctionsOf(configured: Dict, grains: Dict, pillar: Dict): Dict {
  return new Map(
    [pillar.get('mine_functions'), grains.get('mine_functions'), configured]
      .filter(isDict)
      .flatMap((functions) => [...functions]),
  );
}
