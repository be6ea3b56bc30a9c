// Light or dark. The system decides until the person does.
const KEY = "deputize theme";
const root = document.documentElement;

root.dataset.theme = localStorage.getItem(KEY) ?? "system";

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const opposite = system === "dark" ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === opposite ? "system" : opposite;
  localStorage.setItem(KEY, root.dataset.theme);
}
