import { useLayoutEffect, useState } from 'preact/hooks';

const STORAGE_KEY = 'muster.theme';

export interface Theme {
  readonly isDark: boolean;
  toggle(): void;
}

/** The system's theme, until the user picks the other one. */
export function useTheme(): Theme {
  const [system] = useState(() => matchMedia('(prefers-color-scheme: dark)'));
  const [isSystemDark, setSystemDark] = useState(system.matches);
  const [choice, setChoice] = useState(() => localStorage.getItem(STORAGE_KEY));
  useLayoutEffect(() => {
    system.onchange = () => setSystemDark(system.matches);
    document.documentElement.dataset.theme = choice ?? 'system';
    if (choice) localStorage.setItem(STORAGE_KEY, choice);
    else localStorage.removeItem(STORAGE_KEY);
  }, [system, choice]);
  const isDark = choice ? choice === 'dark' : isSystemDark;
  const other = isDark ? 'light' : 'dark';
  return { isDark, toggle: () => setChoice(isDark === isSystemDark ? other : null) };
}
