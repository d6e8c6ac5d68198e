// A page belongs to the user for whom it was drawn. It is emptied once that user is no longer the one signed in.
(() => {
  const IDLE_MS = 20000;
  const plainFetch = window.fetch;
  let [cookie, asked, ended] = [null, Date.now(), false];
  if (!exprism.user) return;

  exprism.checkUser = (signedIn) => {
    if (!signedIn || ended) return;
    ended = true;
    const part = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const [panel, main] = [part("section", { className: "panel" }), part("main", { className: "sign-in" })];
    const other = signedIn === "another";
    panel.append(
      part("h1", { textContent: "You are signed out" }),
      part("p", { textContent: `${other ? "Another user has signed in with this browser. " : ""}Your work is kept, and your jobs go on.` }),
      part("a", { className: "button primary", href: other ? "sign-in" : location.href, textContent: "Sign in again" }),
    );
    main.append(panel);
    document.body.replaceChildren(main);
    document.title = "Signed out · Exprism";
  };

  // Dash's own requests go through here too. After the end none is sent or answered.
  window.fetch = async (address, options = {}) => {
    if (!ended) {
      const headers = new Headers(options.headers);
      headers.set("X-Exprism-Page-User", exprism.user);
      const response = await plainFetch(address, { ...options, headers });
      exprism.checkUser(response.headers.get("X-Exprism-Signed-In"));
      if (!ended) return response;
    }
    return new Promise(() => {});
  };

  function ask() {
    [cookie, asked] = [document.cookie, Date.now()];
    fetch("signed-in", { cache: "no-store" }).catch(() => {});
  }

  cookie = document.cookie;
  setInterval(() => (document.cookie !== cookie || Date.now() - asked > IDLE_MS) && ask(), 500);
  document.addEventListener("visibilitychange", () => document.hidden || ask());
})();
