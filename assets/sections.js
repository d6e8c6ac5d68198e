// Keeps the page in step with the address: a section is drawn again when a part that it read has changed.
(() => {
  const asked = new WeakMap();
  let focused = null;

  function isStale(section) {
    const { reads } = JSON.parse(section.dataset.state);
    const params = new URLSearchParams(location.search);
    params.set("page", location.pathname.split("/").pop());
    return !reads || Object.entries(reads).some(([name, value]) => (params.get(name) ?? "") !== value);
  }

  function ask(section) {
    asked.set(section, { state: section.dataset.state, address: exprism.address() });
    section.setAttribute("aria-busy", "true");
    exprism.send({ request: section.dataset.section }, { name: section.dataset.section, address: exprism.address() });
  }

  // What a click far down the page opens must come into sight.
  let revealed;
  function reveal() {
    const element = document.querySelector("[data-reveal]");
    if (element?.dataset.reveal !== revealed) element?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    revealed = element?.dataset.reveal;
  }

  function sync() {
    for (const section of document.querySelectorAll("[data-section]")) {
      if (asked.has(section) && asked.get(section).state !== section.dataset.state) {
        asked.delete(section);
        section.removeAttribute("aria-busy");
      }
      const comesWithParent = section.parentElement.closest("[data-section][aria-busy]");
      if (!comesWithParent && asked.get(section)?.address !== exprism.address() && isStale(section)) ask(section);
    }
    // Drawing can replace the control that has the focus, which would send a keyboard user back to the top.
    if (focused && document.activeElement === document.body) document.querySelector(focused)?.focus({ preventScroll: true });
    if (!document.querySelector("[aria-busy]")) focused = null;
    reveal();
    const heading = document.querySelector("h1")?.textContent;
    if (heading && document.title !== `${heading} · Exprism`) document.title = `${heading} · Exprism`;
    exprism.followJobs();
  }

  exprism.redraw = (sections = document.querySelectorAll(".sidebar > * > [data-section], main > * > [data-section]")) =>
    sections.forEach(ask);

  exprism.visit = (address) => {
    const before = location.pathname;
    history.pushState(null, "", address);
    if (location.pathname !== before) scrollTo(0, 0);
    sync();
  };

  // Changes parts of the address. An empty value takes a part out, and `page` is the path.
  exprism.go = ({ page, ...changes }) => {
    const params = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "" || value === null) params.delete(name);
      else params.set(name, value);
    }
    exprism.visit(`${page ?? location.pathname}?${params}`);
  };

  exprism.on("click", "a[data-link]", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    exprism.visit(link.href);
  });

  exprism.on("click", "[data-go]", (button) => {
    focused = `[data-go="${CSS.escape(button.dataset.go)}"]`;
    exprism.go(JSON.parse(button.dataset.go));
  });

  exprism.on("change", "[data-param]", (field, { target }) => {
    const { param, clears = "" } = field.dataset;
    if (document.activeElement === target) focused = `[data-param="${param}"] ${target.localName}`;
    if (param === "cohort") return exprism.visit(`?${new URLSearchParams({ cohort: target.value })}`);
    const cleared = clears.split(" ").filter(Boolean).map((name) => [name, ""]);
    exprism.go({ ...Object.fromEntries(cleared), [param]: target.value.trim() });
  });

  const listening = new WeakSet();
  exprism.on("pointerover", ".js-plotly-plot", (graph) => {
    if (listening.has(graph) || !graph.on) return;
    listening.add(graph);
    graph.on("plotly_click", ({ points: [{ customdata }] }) => {
      const click = graph.layout.meta?.click;
      if (!click || customdata === undefined) return;
      exprism.go(Object.fromEntries(Object.entries(click).map(([name, value]) => [name, value ?? customdata])));
    });
  });

  addEventListener("popstate", sync);
  let due = false;
  new MutationObserver(() => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      sync();
    }, 10);
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["data-state"] });
})();
