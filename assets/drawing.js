// Plots and tables take the browser far longer than the rest of a page. They are drawn one at a time, those in sight first.
(() => {
  const UNASKED = `main .section[data-state^='{"reads": null']:not([aria-busy], [aria-busy] *, [hidden] *)`;
  const waiting = new Map();
  let due = false;

  function inSight(element) {
    const { top, bottom } = element.getBoundingClientRect();
    return top < innerHeight && bottom > 0;
  }

  async function next() {
    // A `later` section is asked for first. It then has its room, and the server works on it during the drawing.
    if (document.querySelector(UNASKED)) return void setTimeout(next, 16);
    const ready = [...waiting.keys()].filter((element) => waiting.get(element).ready());
    // What is out of sight also waits for sections on their way, which may bring something that is in sight.
    const element = ready.find(inSight) ?? (document.querySelector(".section[aria-busy]") ? null : ready[0]);
    if (element) {
      const { draw } = waiting.get(element);
      waiting.delete(element);
      await Promise.resolve().then(draw).catch(reportError);
      if (!waiting.has(element)) element.removeAttribute("aria-busy");
    }
    due = false;
    if (waiting.size) soon([...waiting.keys()].some(inSight) && element ? 0 : 40);
  }

  function soon(milliseconds) {
    if (!due) setTimeout(next, milliseconds);
    due = true;
  }

  // Gives a function that withdraws the request.
  exprism.inTurn = (element, draw, ready = () => true) => {
    waiting.set(element, { draw, ready });
    element.setAttribute("aria-busy", "true");
    soon(0);
    return () => void waiting.delete(element);
  };
})();
