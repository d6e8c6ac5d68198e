// Keeps the page in step with the address: a section is drawn again when a part that it read has changed.
(() => {
  const asked = new WeakMap();
  let focused = null;

  // The parts of the address that a section read and that have changed since.
  function changed(reads) {
    const params = new URLSearchParams(location.search);
    params.set("page", location.pathname.split("/").pop());
    return Object.keys(reads).filter((name) => (params.get(name) ?? "") !== reads[name]);
  }

  // A section that fell back on a default, such as the newest map, writes it into the address.
  const pinned = new WeakMap();
  function pin(section) {
    const { reads, pins, drawn } = JSON.parse(section.dataset.state);
    if (!reads || pinned.get(section) === drawn) return;
    pinned.set(section, drawn);
    const [params, names] = [new URLSearchParams(location.search), changed(reads)];
    if (!names.length || names.some((name) => !(name in pins) || params.has(name))) return;
    for (const name of names) params.set(name, pins[name]);
    history.replaceState(null, "", `?${params}`);
  }

  function ask(section) {
    asked.set(section, section.dataset.state);
    section.setAttribute("aria-busy", "true");
    const [name, { reads }] = [section.dataset.section, JSON.parse(section.dataset.state)];
    // Drawn again for the same view, it brings its `later` sections along, or they would go blank meanwhile.
    const inner = reads && !changed(reads).length ? section.querySelectorAll("[data-section]:not(:empty)") : [];
    const shown = [...inner].map((each) => each.dataset.section);
    exprism.send({ part: "request", section: name }, { name, address: exprism.address(), shown });
  }

  // What a click far down the page opens must come into sight.
  let revealed;
  function reveal() {
    const element = document.querySelector("[data-reveal]:has(.editor)") ?? document.querySelector("[data-reveal]");
    if (element?.dataset.reveal !== revealed) element?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    revealed = element?.dataset.reveal;
  }

  // Several sections can show one outdated result. The first warning is enough.
  function hideRepeatedWarnings() {
    const told = new Set();
    for (const warning of document.querySelectorAll("[data-outdated]")) {
      const keys = warning.dataset.outdated.split(" ");
      warning.style.display = keys.every((key) => told.has(key)) ? "none" : "";
      for (const key of keys) told.add(key);
    }
  }

  function sync() {
    const sections = document.querySelectorAll("[data-section]");
    sections.forEach(pin);
    for (const section of sections) {
      if (asked.has(section) && asked.get(section) !== section.dataset.state) {
        asked.delete(section);
        section.removeAttribute("aria-busy");
      }
      const { reads } = JSON.parse(section.dataset.state);
      const onItsWay = section.closest("[data-section][aria-busy]");
      // The plotting libraries take the browser a second, so the first page comes before them.
      const early = !reads && section.closest("[hidden]") && !document.querySelector("h1");
      if (!onItsWay && !early && (!reads || changed(reads).length)) ask(section);
    }
    // Drawing can replace the control that has the focus, which would send a keyboard user back to the top.
    if (focused && document.activeElement === document.body) document.querySelector(focused)?.focus({ preventScroll: true });
    if (!document.querySelector("[aria-busy]")) focused = null;
    reveal();
    hideRepeatedWarnings();
    const heading = document.querySelector("h1")?.textContent;
    if (heading && document.title !== `${heading} · Exprism`) document.title = `${heading} · Exprism`;
    exprism.followJobs();
  }

  exprism.redraw = () => document.querySelectorAll(":is(.sidebar, main) > * > [data-section]").forEach(ask);

  // A part that shows a job's results so far.
  exprism.redrawLive = () => {
    for (const part of document.querySelectorAll("[data-live]")) {
      if (!part.closest("[aria-busy]")) ask(part.closest("[data-section]"));
    }
  };

  exprism.visit = (address, { redraw = false } = {}) => {
    const next = new URL(address, location.href);
    exprism.forgetTyping();
    if (next.pathname !== location.pathname) scrollTo(0, 0);
    if (next.href !== location.href) history.pushState(null, "", next);
    if (redraw) exprism.redraw();
    sync();
  };

  // An empty value takes a part out, and `page` is the path.
  exprism.addressWith = ({ page, ...changes }) => {
    const params = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "" || value === null) params.delete(name);
      else params.set(name, value);
    }
    return `${page ?? location.pathname}?${params}`;
  };

  exprism.go = (changes) => exprism.visit(exprism.addressWith(changes));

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
    const { param, label, clears = "" } = field.dataset;
    // Several controls can share a part of the address.
    const shared = document.querySelectorAll(`[data-param="${param}"]`).length > 1;
    const which = shared ? `[data-label="${CSS.escape(label)}"]` : "";
    if (document.activeElement === target) focused = `[data-param="${param}"]${which} ${target.localName}`;
    if (param === "cohort") return exprism.visit(`?${new URLSearchParams({ cohort: target.value })}`);
    const cleared = clears.split(" ").filter(Boolean).map((name) => [name, ""]);
    exprism.go({ ...Object.fromEntries(cleared), [param]: target.value.trim() });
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
