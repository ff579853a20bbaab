// Light or dark: the system's choice, unless this browser was given one.

const THEME = "linkforge.theme";

export type Theme = "system" | "light" | "dark";

export function chosenTheme(): Theme {
  return (localStorage.getItem(THEME) ?? "system") as Theme;
}

export function applyTheme(theme: Theme = chosenTheme()): void {
  localStorage.setItem(THEME, theme);
  document.documentElement.dataset.theme = theme;
}
