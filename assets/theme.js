// Light or dark: the system's choice until the user makes one.
(() => {
  const root = document.documentElement.dataset;
  const show = (theme) => (root.bsTheme = root.agThemeMode = theme);
  show(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
  exprism.on("click", "[data-theme-switch]", () => {
    localStorage.setItem("theme", show(root.bsTheme === "dark" ? "light" : "dark"));
  });
})();
