// On a narrow screen the sidebar folds away behind its Menu button.
(() => {
  const button = () => document.querySelector(".sidebar-switch");
  const isOpen = () => button()?.getAttribute("aria-expanded") === "true";

  // The focus would be lost with what is folded away.
  function close() {
    if (!isOpen()) return;
    button().setAttribute("aria-expanded", "false");
    button().focus();
  }

  exprism.on("click", ".sidebar-switch", () => button().setAttribute("aria-expanded", !isOpen()));
  exprism.on("click", ".sidebar nav a", close);
  exprism.on("submit", ".sidebar form", close);
  exprism.on("keydown", ".sidebar", (_, { key }) => key === "Escape" && close());
})();
