// A page belongs to the session for which it was drawn. Once that ends, it is emptied and leads to sign-in.
(() => {
  const IDLE_MS = 20000;
  const plainFetch = window.fetch;
  let [cookie, asked, ended] = [document.cookie, Date.now(), ""];

  // The server sends a reload to sign-in, and then back to this view. It remembers one view, so a hidden tab waits.
  const leave = () => ended === "nobody" && !document.hidden && location.reload();

  exprism.checkUser = (signedIn) => {
    if (!signedIn || ended) return;
    ended = signedIn;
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
    leave();
  };

  // Dash's own requests go through here too. After the end none is sent or answered.
  window.fetch = async (address, options = {}) => {
    if (!ended) {
      const headers = new Headers(options.headers);
      if (exprism.user) headers.set("X-Exprism-Page-User", exprism.user);
      const response = await plainFetch(address, { ...options, headers, redirect: "manual" });
      // A proxy whose own session has ended answers in Exprism's place, often with the way to its sign-in.
      const turnedAway = response.status === 401 || response.type === "opaqueredirect";
      exprism.checkUser(turnedAway ? "nobody" : response.headers.get("X-Exprism-Signed-In"));
      if (!ended) return response;
    }
    return new Promise(() => {});
  };

  exprism.checkSession = () => {
    [cookie, asked] = [document.cookie, Date.now()];
    fetch("signed-in", { cache: "no-store" }).catch(() => {});
  };

  // A laptop has one user, so its idle pages have nothing to hide.
  const watch = () => exprism.user && exprism.checkSession();
  setInterval(() => (document.cookie !== cookie || Date.now() - asked > IDLE_MS) && watch(), 500);
  document.addEventListener("visibilitychange", () => (ended ? leave() : document.hidden || watch()));
})();
