/** The page is dark or light as the system is, until its reader chooses. page.css has the two palettes. */
import { useEffect, useState } from 'preact/hooks';

const system = matchMedia('(prefers-color-scheme: dark)');

function paint(isDark: boolean): void {
  document.body.dataset.theme = 'page';
  // The panels go by the editor's class, and the toolkit reads its colours again when that is written.
  document.body.className = isDark ? 'vscode-dark' : 'vscode-light';
}

/** Before anything is drawn. */
export function followSystemTheme(): void {
  paint(system.matches);
  // The toolkit starts to read its colours on this event, which may have passed while the panels were unpacked.
  if (document.readyState === 'complete') dispatchEvent(new Event('load'));
}

export function useTheme(): { isDark: boolean; toggle: () => void } {
  const [isSystemDark, setSystemDark] = useState(system.matches);
  const [chosen, choose] = useState<boolean>();
  const isDark = chosen ?? isSystemDark;
  useEffect(() => {
    const follow = () => setSystemDark(system.matches);
    system.addEventListener('change', follow);
    return () => system.removeEventListener('change', follow);
  }, []);
  useEffect(() => paint(isDark), [isDark]);
  return { isDark, toggle: () => choose(!isDark) };
}
