import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/** Runs in the page. Gives a sentence for each thing that a reader could not read or reach. */
function findFaults(ids) {
  const faults = new Set();
  const root = document.querySelector('dialog[open]') ?? document.body;
  const describe = (element) =>
    `<${element.localName}> "${(element.textContent || element.ariaLabel || '').slice(0, 60)}"`;
  /** A box that scrolls up and down hides nothing for good. */
  const isCut = (rect, element) => {
    for (let box = element; box && box !== root; box = box.parentElement) {
      const { overflowX, overflowY } = getComputedStyle(box);
      if (overflowY === 'auto') rect = { left: rect.left, right: rect.right };
      if (overflowX === 'visible') continue;
      const edge = box.getBoundingClientRect();
      if (rect.left < edge.left - 1 || rect.right > edge.right + 1) return true;
      if (rect.top < edge.top - 1 || rect.bottom > edge.bottom + 1) return true;
    }
    return rect.left < 0 || rect.right > innerWidth;
  };

  for (const element of [document.documentElement, ...root.querySelectorAll('*')]) {
    const scrolls = element === document.documentElement || getComputedStyle(element).overflowX === 'auto';
    if (scrolls && !element.matches('.excerpt') && element.scrollWidth > element.clientWidth + 1)
      faults.add(`${describe(element)} scrolls sideways`);
  }
  for (const control of root.querySelectorAll('a, button, input, select, textarea, summary')) {
    const rect = control.getBoundingClientRect();
    if (control.checkVisibility() && (isCut(rect, control.parentElement) || rect.width < 16))
      faults.add(`${describe(control)} cannot be reached`);
  }
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = texts.nextNode(); node; node = texts.nextNode()) {
    const { parentElement: element, data } = node;
    if (!element.checkVisibility() || element.closest('thead, .excerpt')) continue;
    const rectsOf = (start, end) => {
      const range = new Range();
      range.setStart(node, start);
      range.setEnd(node, end);
      return [...range.getClientRects()];
    };
    // These two give the beginning of a description.
    for (const id of element.closest('.brief, .preview') ? [] : ids) {
      const at = data.indexOf(id);
      if (at >= 0 && rectsOf(at, at + id.length).some((rect) => isCut(rect, element)))
        faults.add(`${id} is cut in ${describe(element)}`);
    }
    const lines = rectsOf(0, data.length);
    const wraps = new Set(lines.map(({ top }) => Math.round(top))).size > data.split('\n').length;
    let block = element;
    while (getComputedStyle(block).display === 'inline') block = block.parentElement;
    if (wraps && block.clientWidth < 100) faults.add(`${describe(element)} is squeezed`);
  }
  return [...faults];
}

/** `ids` are those that must be shown whole wherever they stand. */
export const layoutFaults = (page, ids) => page.evaluate(findFaults, ids);

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** What axe-core finds against WCAG 2.2 AA and its own best practices. */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
  const options = { resultTypes: ['violations'], preload: false, rules: { 'target-size': { enabled: true } } };
  const { violations } = await page.evaluate(`axe.run(document, ${JSON.stringify(options)})`);
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.slice(0, 3).map(({ html, failureSummary }) => `${id} (${impact}): ${html.slice(0, 120)} ${failureSummary}`),
  );
}
