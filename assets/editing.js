// A zoom, or a click on a legend, is an edit like any other: it goes into the address, and so into exports.
(() => {
  function edit(plot, change) {
    const card = plot.closest("[data-edits-param]");
    if (!card) return;
    const edits = JSON.parse(card.dataset.edits);
    // Kept on the card too, so that a second click before the redraw builds on the first.
    card.dataset.edits = JSON.stringify({ ...edits, ...change(edits) });
    exprism.go({ [card.dataset.editsParam]: card.dataset.edits });
  }

  function zoomed(plot, changes) {
    // Only a drag names a range by its ends.
    const axes = Object.keys(changes).flatMap((key) => key.match(/^([xy]axis\d*)\.range\[[01]\]$/)?.[1] ?? []);
    const limits = (name) => {
      const { range, type } = plot._fullLayout[name];
      return range.map((end) => Number((type === "log" ? 10 ** end : end).toPrecision(6)));
    };
    if (axes.length) edit(plot, ({ ranges }) => ({ ranges: { ...ranges, ...Object.fromEntries(axes.map((name) => [name, limits(name)])) } }));
  }

  function toggle(plot, { data, curveNumber }) {
    const id = data[curveNumber].meta;
    if (id) edit(plot, ({ toggled = [] }) => ({ toggled: toggled.includes(id) ? toggled.filter((each) => each !== id) : [...toggled, id] }));
    return false;
  }

  exprism.followEdits = (plot) => {
    plot.on("plotly_relayout", (changes) => zoomed(plot, changes));
    plot.on("plotly_doubleclick", () => edit(plot, () => ({ ranges: {} })));
    plot.on("plotly_legendclick", (event) => toggle(plot, event));
    plot.on("plotly_legenddoubleclick", () => false);
  };
})();
