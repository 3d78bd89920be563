import { useEffect } from 'preact/hooks';

/** `/` goes to the page's first field, Escape leaves it, and `g` and then a section's key opens that section. */
export function useShortcuts(sections: readonly { name: string; key: string }[]): void {
  useEffect(() => {
    let previous = '';
    const onKey = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
      if (event.target instanceof Element && event.target.matches('input, textarea, select')) {
        if (event.key === 'Escape') document.querySelector('main')?.focus();
        return;
      }
      const section = previous === 'g' && sections.find(({ key }) => key === event.key);
      previous = event.key;
      if (section) location.hash = `#/${section.name}`;
      if (event.key !== '/') return;
      event.preventDefault();
      document.querySelector<HTMLInputElement>('main input[type=text]')?.focus();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [sections]);
}
