// The component behind `graph`. Dash's own draws each plot twice, and keeps every hover in its store.
(() => {
  const CONFIG = { showSendToCloud: false, displayModeBar: false, doubleClick: false, showAxisRangeEntryBoxes: false, showTips: false };
  const MISSING = -32768;

  function unpacked({ cells, steps, columns }) {
    const text = atob(cells);
    const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    const values = new Float32Array(new Int16Array(bytes.buffer)).map((cell) => (cell === MISSING ? NaN : (cell + 0.5) / steps));
    return Array.from({ length: values.length / columns }, (_, row) => values.subarray(row * columns, (row + 1) * columns));
  }

  function follow(plot, { points: [{ customdata }] }) {
    const { click } = plot.layout.meta;
    if (!click || customdata === undefined) return;
    exprism.go(Object.fromEntries(Object.entries(click).map(([name, value]) => [name, value ?? decodeURIComponent(customdata)])));
  }

  // The one way in which a figure is drawn, on screen or for an export.
  exprism.render = async (plot, figure, width, height) => {
    // Plotly writes into what it is given.
    const { data, layout } = structuredClone(figure);
    for (const trace of data) if (trace.z?.cells) trace.z = unpacked(trace.z);
    await Plotly.react(plot, data, { ...layout, width, height }, CONFIG);
    await exprism.fitLabels?.(plot);
  };

  exprism.asSvg = async (figure) => {
    const { width, height } = figure.layout;
    const plot = document.body.appendChild(Object.assign(document.createElement("div"), { className: "off-screen" }));
    try {
      await exprism.render(plot, figure, width, height);
      return await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
    } finally {
      Plotly.purge(plot);
      plot.remove();
    }
  };

  // A page is drawn again after every action and every job, and most of its plots are then as they were.
  const shown = new WeakMap();

  async function draw(box, figure) {
    const [plot, first] = [box.firstChild, !box.firstChild.on];
    const { width = box.clientWidth, height = box.clientHeight } = figure.layout;
    const wanted = JSON.stringify([figure, width, height]);
    if (shown.get(plot) === wanted) return;
    shown.delete(plot);
    Object.assign(plot.style, { transform: "", width: `${width}px` });
    await exprism.render(plot, figure, width, height);
    scaleToFit(box, figure);
    shown.set(plot, wanted);
    if (!first || !plot.on) return;
    plot.on("plotly_click", (event) => follow(plot, event));
    plot.on("plotly_relayout", () => shown.delete(plot));
    exprism.followEdits(plot);
  }

  // A figure with a size of its own is shown as it will print, whatever room there is.
  function scaleToFit(box, { layout: { width } }) {
    if (width) box.firstChild.style.transform = `scale(${box.clientWidth / width})`;
  }

  exprism.Plot = ({ figure, style }) => {
    const box = React.useRef();
    React.useLayoutEffect(() => {
      const element = box.current;
      const ask = () => exprism.inTurn(element, () => draw(element, figure), () => window.Plotly);
      const withdraw = ask();
      const resizing = new ResizeObserver(() => {
        const [{ layout }, { clientWidth, clientHeight }] = [element.firstChild, element];
        if (figure.layout.width) scaleToFit(element, figure);
        else if (layout && clientWidth && (layout.width !== clientWidth || layout.height !== clientHeight)) ask();
      });
      resizing.observe(element);
      return () => {
        resizing.disconnect();
        withdraw();
      };
    }, [figure]);
    React.useEffect(() => {
      const plot = box.current.firstChild;
      return () => void window.Plotly?.purge(plot);
    }, []);
    return React.createElement("div", { ref: box, className: "graph", style }, React.createElement("div"));
  };
})();
