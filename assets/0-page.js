// What the other scripts share. Dash loads the files of this folder in name order.
window.exprism = {
  address: () => location.pathname + location.search,

  // Absent on a laptop, which has one user.
  user: document.querySelector("meta[name=exprism-user]")?.content,

  send: (id, data) => window.dash_clientside.set_props(id, { data: { ...data, sent: performance.now() } }),

  csrfHeader() {
    const name = JSON.parse(document.getElementById("_dash-config").textContent).csrf_token_name;
    const cookie = document.cookie.split("; ").find((entry) => entry.startsWith(`${name}=`));
    return { "X-CSRFToken": cookie ? cookie.slice(name.length + 1) : "" };
  },

  // Listens on the document, so that it holds for whatever Dash draws later.
  on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });
  },

  toast(text, tone = "good") {
    document.querySelector(".toast-message")?.remove();
    if (!text) return;
    const toast = document.createElement("div");
    toast.className = `toast-message notice ${tone}`;
    toast.setAttribute("role", tone === "bad" ? "alert" : "status");
    toast.textContent = text;
    toast.addEventListener("click", () => toast.remove());
    document.body.append(toast);
    setTimeout(() => toast.remove(), tone === "bad" ? 15000 : 4000);
  },
};
window.dash_clientside = { ...window.dash_clientside, exprism: window.exprism };
