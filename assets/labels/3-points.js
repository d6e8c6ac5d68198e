// Names of points, and notes such as a p-value, go where nothing is drawn.
(() => {
  const { text, placing } = exprism.labels;
  const CELL = 2;
  const WAYS = [[0, -1], [1, 0], [-1, 0], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];
  const REACHES = { above: [1], near: [1, 9, 20], far: [1, 9, 20, 34, 52, 75, 105, 140] };
  const LEADER = { showarrow: true, arrowhead: 0, arrowwidth: 0.6, arrowcolor: "#7C8594" };

  // What is taken of the main plot's area. Boxes are [left, top, right, bottom], in pixels from its top left.
  class Taken {
    constructor({ xaxis, yaxis }) {
      [this.width, this.height] = [xaxis._length, yaxis._length];
      this.columns = Math.ceil(this.width / CELL) + 1;
      this.cells = new Uint8Array(this.columns * (Math.ceil(this.height / CELL) + 1));
    }

    #some([left, top, right, bottom], visit) {
      const [first, last] = [Math.max(left, 0), Math.min(right, this.width)].map((x) => Math.floor(x / CELL));
      for (let row = Math.floor(Math.max(top, 0) / CELL); row * CELL <= Math.min(bottom, this.height); row++) {
        for (let column = first; column <= last; column++) if (visit(row * this.columns + column)) return true;
      }
      return false;
    }

    add(box) {
      this.#some(box, (cell) => void (this.cells[cell] = 1));
    }

    touches(box) {
      return this.#some(box, (cell) => this.cells[cell]);
    }

    isFree(box) {
      return box[0] >= 1 && box[1] >= 0 && box[2] <= this.width && box[3] <= this.height - 1 && !this.touches(box);
    }
  }

  const dot = (x, y, radius) => [x - radius, y - radius, x + radius, y + radius];
  const key = (x, y) => `${x.toPrecision(6)} ${y.toPrecision(6)}`;

  function along([x0, y0], [x1, y1]) {
    const steps = Math.min(Math.ceil(Math.hypot(x1 - x0, y1 - y0) / CELL), 2000) || 1;
    return Array.from({ length: steps + 1 }, (_, i) => dot(x0 + ((x1 - x0) * i) / steps, y0 + ((y1 - y0) * i) / steps, 1));
  }

  function mainTraces({ calcdata }) {
    const isMain = ({ type, visible, xaxis, yaxis }) => type === "scatter" && visible === true && xaxis === "x" && yaxis === "y";
    return calcdata.filter(([{ trace }]) => isMain(trace)).map((points) => [points[0].trace, points.filter(({ x, y }) => Number.isFinite(x + y))]);
  }

  // Also gives the radius of each marker, by its coordinates.
  function survey({ plot, full }) {
    const [taken, radii, { xaxis, yaxis }] = [new Taken(full), new Map(), full];
    for (const [trace, points] of mainTraces(plot).filter(([{ mode }]) => mode.includes("markers"))) {
      for (const { x, y, ms } of points) {
        const radius = (ms ?? trace.marker.size) / 2;
        taken.add(dot(xaxis.c2p(x), yaxis.c2p(y), radius));
        radii.set(key(x, y), radius);
      }
    }
    const origin = plot.getBoundingClientRect();
    const [left, top] = [origin.left + xaxis._offset, origin.top + yaxis._offset];
    const fixed = [...plot.querySelectorAll(".annotation")].filter(({ dataset }) => plot.layout.annotations[dataset.index]?.name !== "corner");
    for (const element of [...plot.querySelectorAll(".infolayer > [class^=legend] > .bg"), ...fixed]) {
      const box = element.getBoundingClientRect();
      taken.add([box.left - left, box.top - top, box.right - left, box.bottom - top]);
    }
    return { taken, radii };
  }

  function addLines({ plot, full: { xaxis, yaxis } }, taken) {
    for (const [trace, points] of mainTraces(plot).filter(([{ mode }]) => mode.includes("lines"))) {
      const places = points.map(({ x, y }) => [xaxis.c2p(x), yaxis.c2p(y)]);
      places.slice(1).forEach(([x, y], i) => {
        const bend = trace.line.shape === "hv" ? [x, places[i][1]] : places[i];
        for (const box of [...along(places[i], bend), ...along(bend, [x, y])]) taken.add(box);
      });
    }
  }

  function placeNote(draft, note, taken) {
    const { font, _size: area } = draft.full;
    const wrapped = text.wrap(note.text, taken.width - 12, font, true);
    const [width, height] = [text.width(wrapped, font) + 10, text.height(wrapped, font) + 10];
    const [right, low] = [taken.width - width - 2, taken.height - height - 2];
    const corners = [[2, low], [right, 1], [right, low], [2, 1]];
    const edges = [0.25, 0.5, 0.75].flatMap((share) => [[right, share * low], [share * right, low], [share * right, 1]]);
    const free = [...corners, ...edges].find(([x, y]) => taken.isFree([x, y, x + width, y + height]));
    if (free) {
      taken.add([...free, free[0] + width, free[1] + height]);
      return Object.assign(note, { text: wrapped, xshift: free[0] + 3, yshift: taken.height - free[1] - height + 1 });
    }
    note.text = text.wrap(note.text.replaceAll(",<br>", ", ").replaceAll("<br>", "; "), taken.width - 4, font, true);
    const [bottom, top] = draft.get("layout.yaxis.domain") ?? [0, 1];
    draft.set("layout.yaxis.domain", [bottom, Math.max(top - (text.height(note.text, font) + 9) / area.h, bottom + 0.05)]);
    Object.assign(note, { y: 1, yshift: 1 });
  }

  function placeNames({ full, annotations }, taken, radii) {
    const { x: xs, y: ys, text: names, most, where } = full.meta.names;
    const [font, labels] = [{ ...full.font, size: Math.max(full.font.size - 1, Math.min(full.font.size, exprism.labels.SMALLEST_FONT)) }, new Taken(full)];
    let placed = 0;
    for (let i = 0; i < names.length && placed < most; i++) {
      // A point that is hidden, or that a zoom has left out, gets no name.
      const [x, y, radius] = [full.xaxis.c2p(xs[i]), full.yaxis.c2p(ys[i]), radii.get(key(xs[i] ?? NaN, ys[i] ?? NaN))];
      if (!radius || x < 0 || y < 0 || x > taken.width || y > taken.height) continue;
      const name = text.wrap(names[i], Math.max(taken.width / 2, 80), font);
      const half = [text.width(name, font) / 2 + 1, text.height(name, font) / 2 + 1];
      const options = REACHES[where].flatMap((reach) => WAYS.slice(0, where === "above" ? 1 : undefined).map((way) => {
        const tip = way.map((sign) => (sign * (radius + CELL + reach)) / (reach > 1 ? Math.hypot(...way) : 1));
        const [dx, dy] = tip.map((part, axis) => part + way[axis] * half[axis]);
        return { reach, dx, dy, box: [x + dx - half[0], y + dy - half[1], x + dx + half[0], y + dy + half[1]] };
      }));
      // Without a line, a name must be near no other point than its own.
      const isPlain = ({ box }) => !taken.touches([box[0] - 3, box[1] - 3, box[2] + 3, box[3] + 3].map((edge, side) => keepOff(edge, side, box, x, y)));
      const line = ({ dx, dy }) => along([x, y], [x + dx, y + dy]);
      const best = options.find((each) => taken.isFree(each.box) && (each.reach > 1 ? !line(each).some((box) => labels.touches(box)) : isPlain(each)));
      if (!best) continue;
      labels.add(best.box);
      for (const box of [best.box, ...line(best)]) taken.add(box);
      const offset = best.reach > 1 ? { ...LEADER, ax: best.dx, ay: best.dy, standoff: radius } : { xshift: best.dx, yshift: -best.dy };
      const at = { x: full.xaxis.c2r(xs[i]), xanchor: "center", y: full.yaxis.c2r(ys[i]), yanchor: "middle" };
      annotations.push({ name: "point", text: name, font: { size: font.size }, borderpad: 0, borderwidth: 0, ...at, ...offset });
      placed++;
    }
  }

  // A box's edge, which is not widened on the side that faces the point.
  const keepOff = (edge, side, box, x, y) => ([x < box[0], y < box[1], x > box[2], y > box[3]][side] ? box[side] : edge);

  placing.push((draft) => {
    const notes = draft.annotations.filter(({ name }) => name === "corner");
    if (!notes.length && !draft.full.meta?.names) return;
    const { taken, radii } = survey(draft);
    if (notes.length) addLines(draft, taken);
    for (const note of notes) placeNote(draft, note, taken);
    if (!draft.full.meta?.names) return;
    placeNames(draft, taken, radii);
    // Or Plotly would widen the ranges for the names, and so move the points under them.
    for (const { _name, range } of [draft.full.xaxis, draft.full.yaxis]) {
      draft.set(`layout.${_name}.range`, [...range]);
      draft.set(`layout.${_name}.autorange`, false);
    }
  });
})();
