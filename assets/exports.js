// A card's Export menu, and buttons that download a whole file.
(() => {
  async function post(route, body) {
    const response = await fetch(route, { method: "POST", headers: exprism.csrfHeader(), body });
    if (response.ok) return response;
    throw new Error((await response.json().catch(() => ({}))).error ?? "The export failed.");
  }

  async function figureFile(menu, kind) {
    const order = { figure: menu.dataset.figure, address: exprism.address() };
    if (kind === "tsv" || kind === "xlsx") return post("export/table", JSON.stringify({ ...order, kind }));
    const widthBox = menu.querySelector("input:not([name])");
    if (widthBox) {
      order.width = Number(widthBox.value);
      order.svg = await exprism.asSvg(await (await post("export/layout", JSON.stringify(order))).json());
    }
    return kind === "zip" ? post("export/bundle", JSON.stringify(order)) : post(`export/file/${kind}`, order.svg);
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
    const [menu, kind] = [button.closest("[data-figure]"), button.dataset.export];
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
