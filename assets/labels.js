// Fits a plot's text to its real size. The fitters in labels/ change only its data and layout, which an export copies.
(() => {
  const MOST_ROUNDS = 5;
  const SMALLEST_FONT = 9; // Over 5 pt in print, which journals ask for.

  // `shaping` can move the plot's area, so it is repeated until that is still. `placing` follows.
  exprism.labels = { shaping: [], placing: [], SMALLEST_FONT };

  const read = (root, [key, ...rest]) => (rest.length ? read(root?.[key], rest) : root?.[key]);

  // A heatmap's cells are too many to compare.
  const same = (a, b) => a === b || (!ArrayBuffer.isView(a?.[0]) && JSON.stringify(a) === JSON.stringify(b));

  function written(root, [key, ...rest], value) {
    const copy = Array.isArray(root) ? [...root] : { ...root };
    copy[key] = rest.length ? written(copy[key], rest, value) : value;
    if (copy[key] === undefined) delete copy[key];
    return copy;
  }

  // The changes to a figure, by paths such as "layout.xaxis.title.text". Each round starts from the figure as it was given.
  class Draft {
    #kept = new Map();
    #drawn = new Map();

    constructor(plot) {
      this.plot = plot;
      this.restart();
    }

    get full() {
      return this.plot._fullLayout;
    }

    // What `find` gave before anything was changed.
    once(key, find) {
      if (!this.#kept.has(key)) this.#kept.set(key, find());
      return this.#kept.get(key);
    }

    given(path) {
      return this.once(path, () => read(this.plot, path.split(".")));
    }

    get(path) {
      return this.wanted.has(path) ? this.wanted.get(path) : this.given(path);
    }

    set(path, value) {
      if (same(value, this.given(path))) this.wanted.delete(path);
      else this.wanted.set(path, value);
    }

    restart() {
      this.wanted = new Map();
      this.annotations = structuredClone(this.given("layout.annotations") ?? []);
    }

    // Gives whether there was anything to draw.
    async draw() {
      if (this.annotations.length) this.set("layout.annotations", structuredClone(this.annotations));
      const paths = new Set([...this.#drawn.keys(), ...this.wanted.keys()]);
      const changed = [...paths].filter((path) => !same(this.wanted.get(path), this.#drawn.get(path)));
      if (!changed.length) return false;
      let figure = { data: this.plot.data, layout: structuredClone(this.plot.layout) };
      for (const path of changed) figure = written(figure, path.split("."), structuredClone(this.get(path)));
      this.#drawn = new Map(this.wanted);
      await Plotly.react(this.plot, figure.data, figure.layout);
      return true;
    }
  }

  async function shape(draft) {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      draft.restart();
      for (const fit of exprism.labels.shaping) fit(draft);
      if (!(await draft.draw())) break;
    }
  }

  async function place(draft) {
    for (const fit of exprism.labels.placing) fit(draft);
    await draft.draw();
  }

  function isSqueezed({ full: { _size: area, width, height, font }, squeezed }) {
    const cramped = area.w < Math.min(0.4 * width, 110) || area.h < Math.min(0.4 * height, 90);
    return (cramped || squeezed) && font.size > SMALLEST_FONT;
  }

  function inSmallestFont(part, isFont = false) {
    if (Array.isArray(part)) return part.map((each) => inSmallestFont(each));
    if (part?.constructor !== Object) return part;
    const smaller = ([key, value]) => [key, isFont && key === "size" ? Math.min(value, SMALLEST_FONT) : inSmallestFont(value, key.endsWith("font"))];
    return Object.fromEntries(Object.entries(part).map(smaller));
  }

  // For a plot that has just been drawn from its figure. A zoom or a hidden group draws it again.
  exprism.fitLabels = async (plot) => {
    let draft = new Draft(plot);
    await shape(draft);
    if (isSqueezed(draft)) {
      draft.restart();
      await draft.draw();
      await Plotly.react(plot, plot.data, inSmallestFont(plot.layout));
      await shape((draft = new Draft(plot)));
    }
    await place(draft);
  };
})();
