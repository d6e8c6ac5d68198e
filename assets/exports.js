// A card's Export menu, and buttons that download a whole file.
(() => {
  async function post(route, body) {
    const response = await fetch(route, { method: "POST", headers: exprism.csrfHeader(), body });
    if (response.ok) return response;
    throw new Error((await response.json().catch(() => ({}))).error ?? "The export failed.");
  }

  const element = (name, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children);
    return made;
  };

  async function composed({ width, height, font, plots }) {
    const whole = element("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, element("rect", { width, height, fill: "#fff" }));
    for (const { letter, x, y, figure } of plots) {
      const drawn = new DOMParser().parseFromString(await exprism.asSvg(figure), "image/svg+xml").documentElement;
      const name = element("text", { y: -3, ...font }, letter);
      whole.append(element("g", { transform: `translate(${x} ${y})` }, ...drawn.children, name));
    }
    return new XMLSerializer().serializeToString(whole);
  }

  async function figureFile(menu, kind) {
    const { figure, panels } = menu.dataset;
    const order = { figure, panels, address: exprism.address() };
    if (kind === "tsv" || kind === "xlsx") {
      return post("export/table", JSON.stringify({ ...order, kind, rows: exprism.shownRows(menu.closest("figure")) }));
    }
    const widthBox = menu.querySelector("input:not([name])");
    if (panels) {
      const layout = await (await post("export/panels", JSON.stringify(order))).json();
      Object.assign(order, { width: layout.millimetres, svg: await composed(layout) });
    } else if (widthBox) {
      order.width = Number(widthBox.value);
      order.svg = await exprism.asSvg(await (await post("export/layout", JSON.stringify(order))).json());
    }
    return post(kind === "zip" ? "export/bundle" : `export/file/${kind}`, JSON.stringify(order));
  }

  async function save(element, name, response) {
    element.setAttribute("aria-busy", "true");
    try {
      const href = URL.createObjectURL(await (await response).blob());
      const download = name.toLowerCase().replace(/[^\p{L}\p{N}.]+/gu, "-");
      Object.assign(document.createElement("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
      element.open = false;
    } catch (error) {
      exprism.toast(error.message, "bad");
    }
    element.removeAttribute("aria-busy");
  }

  exprism.on("click", "[data-export]", (button) => {
    const [menu, kind] = [button.closest("[data-title]"), button.dataset.export];
    save(menu, `${menu.dataset.title.slice(0, 80)}.${kind}`, figureFile(menu, kind));
  });

  exprism.on("click", "[data-download]", (button) => {
    const { route, name, order } = JSON.parse(button.dataset.download);
    save(button, name, post(`download/${route}`, JSON.stringify({ ...order, address: exprism.address() })));
  });

  exprism.on("click", "[data-width]", (button) => {
    const input = button.closest("[data-figure]").querySelector("input");
    // Through the prototype's setter, or React would put the old value back.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, button.dataset.width);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });

  const closeMenus = (except) => document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu === except));
  addEventListener("click", ({ target }) => closeMenus(target.closest?.(".menu")));
  addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
})();
