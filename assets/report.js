// The sample report, which is shown in a frame as tall as itself.
(() => {
  const fit = (frame) => (frame.style.height = `${frame.contentDocument.documentElement.offsetHeight + 2}px`);
  document.addEventListener("load", ({ target }) => target.matches?.(".sheet") && fit(target), true);
  addEventListener("resize", () => document.querySelectorAll(".sheet").forEach(fit));
  exprism.on("click", "[data-print]", () => print());

  // A frame is cut wherever the paper ends. So a copy is printed in place of the page, with its own styles.
  addEventListener("beforeprint", () => {
    const sheet = document.querySelector(".sheet")?.contentDocument;
    if (!sheet || document.querySelector(".printed")) return;
    const copy = Object.assign(document.createElement("div"), { className: "printed" });
    const parts = [...sheet.querySelectorAll("style, .report")].map((part) => document.importNode(part, true));
    copy.attachShadow({ mode: "open" }).append(...parts);
    document.body.append(copy);
  });
  addEventListener("afterprint", () => document.querySelector(".printed")?.remove());
})();
