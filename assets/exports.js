// A card's Export menu.
(() => {
  async function post(route, body) {
    const response = await fetch(`export/${route}`, { method: "POST", headers: exprism.csrfHeader(), body });
    if (response.ok) return response;
    throw new Error((await response.json().catch(() => ({}))).error ?? "The export failed.");
  }

  async function file(menu, kind) {
    const order = { figure: menu.dataset.figure, address: exprism.address() };
    if (kind === "tsv") return post("table", JSON.stringify(order));
    order.width = Number(menu.querySelector("input").value);
    const figure = await (await post("layout", JSON.stringify(order))).json();
    const { width, height } = figure.layout;
    const svg = await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true });
    return post(`file/${kind}`, svg);
  }

  exprism.on("click", "[data-export]", async (button) => {
    const [menu, kind] = [button.closest("[data-figure]"), button.dataset.export];
    menu.setAttribute("aria-busy", "true");
    try {
      const href = URL.createObjectURL(await (await file(menu, kind)).blob());
      const stem = menu.dataset.title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80);
      Object.assign(document.createElement("a"), { href, download: `${stem}.${kind}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
      menu.open = false;
    } catch (error) {
      exprism.toast(error.message, "bad");
    }
    menu.removeAttribute("aria-busy");
  });

  exprism.on("click", "[data-width]", (button) => {
    const input = button.closest("[data-figure]").querySelector("input");
    // Through the prototype's setter, or React would put the old value back.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, button.dataset.width);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });

  const closeMenus = (except) => document.querySelectorAll(".export[open]").forEach((menu) => (menu.open = menu === except));
  addEventListener("click", ({ target }) => closeMenus(target.closest?.(".export")));
  addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
})();
