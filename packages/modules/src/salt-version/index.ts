import { SALT_VERSION } from '@muster/config';
import { type Domain, defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';

/** Salt names its releases after the elements, in order. */
const ELEMENTS = `hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium aluminium
  silicon phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium chromium manganese iron cobalt
  nickel copper zinc gallium germanium arsenic selenium bromine krypton rubidium strontium yttrium zirconium niobium
  molybdenum technetium ruthenium rhodium palladium silver cadmium indium tin antimony tellurium iodine xenon cesium
  barium lanthanum cerium praseodymium neodymium promethium samarium europium gadolinium terbium dysprosium holmium
  erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum gold mercury thallium lead
  bismuth polonium astatine radon francium radium actinium thorium protactinium uranium neptunium plutonium americium
  curium berkelium californium einsteinium fermium mendelevium nobelium lawrencium rutherfordium dubnium seaborgium
  bohrium hassium meitnerium darmstadtium roentgenium copernicium nihonium flerovium moscovium livermorium tennessine
  oganesson`;

/** The first releases have dates for numbers. Those after them count up from 3000. */
const DATED = ['2014.1', '2014.7', '2015.5', '2015.8', '2016.3', '2016.11', '2017.7', '2018.3', '2019.2'];

function releaseOf(name: string): string | undefined {
  const place = ELEMENTS.split(/\s+/).indexOf(name.toLowerCase());
  return place < 0 ? undefined : (DATED[place] ?? String(3000 + place - DATED.length));
}

function comparison(name: string, relation: string, sign: number): ExecutionFunction {
  return defineFunction({
    name: `salt_version.${name}`,
    summary: `Say whether the release of Salt that Muster follows is ${relation} the one with this code name.`,
    example: 'Sodium',
    params: { name: t.text },
    run: (args) => Math.sign(Number.parseInt(SALT_VERSION, 10) - Number(releaseOf(args.name))) === sign,
  });
}

/** Salt's releases by their code names. */
export const saltVersionDomain: Domain = {
  functions: () => [
    defineFunction({
      name: 'salt_version.get_release_number',
      summary: 'Return the number of the release of Salt with this code name, or None.',
      example: 'Sodium',
      params: { name: t.text },
      run: ({ name }) => releaseOf(name) ?? null,
    }),
    comparison('equal', 'the same as', 0),
    comparison('greater_than', 'later than', 1),
    comparison('less_than', 'earlier than', -1),
  ],
};
