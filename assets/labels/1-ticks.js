// Tick labels that collide, or that would take most of the picture, are wrapped, turned, made smaller or thinned.
(() => {
  const { text, shaping } = exprism.labels;
  const SHARES = [0.36, 0.5]; // Of the picture's side: what labels should take, and what they may.
  const NUMBER = /^[\d.,−+\-e%×]*$/;
  const MOST_LEVEL_LINES = 4;
  const LEAST_AREA = 24;

  const gaps = (places) => places.slice(1).map((place, i) => Math.abs(place - places[i]));
  const clear = (places, extents, pad) => gaps(places).every((gap, i) => gap >= (extents[i] + extents[i + 1]) / 2 + pad);

  // The places that are kept. Evenly spaced ones stay so.
  function thinned(places, extent) {
    const kept = [];
    places.forEach((place, i) => (!kept.length || Math.abs(place - places[kept.at(-1)]) >= extent) && kept.push(i));
    return kept;
  }

  // One over another: on a y axis, or upright on an x axis.
  function stacked(texts, places, given, side, taken) {
    const rooms = SHARES.map((share) => Math.max(Math.min(share * side, side - taken - 2 * LEAST_AREA), 30));
    for (const font of text.smaller(given)) {
      for (const room of rooms) {
        const wrapped = texts.map((each) => text.wrap(each, room, font));
        const heights = wrapped.map((each) => text.height(each, font) + (each.includes("<br>") ? 2 : 0));
        if (text.widest(wrapped, font) <= room && clear(places, heights, -0.5)) return { texts: wrapped, font };
      }
    }
    const font = text.smaller(given).at(-1);
    const kept = thinned(places, font.size - 0.5);
    const pitch = Math.min(...gaps(kept.map((i) => places[i])), 60);
    const most = Math.max(Math.floor(pitch / (text.LEADING * font.size)), 1);
    return { texts: text.cutApart(texts, rooms[1], most, font), font, kept };
  }

  function level(texts, places, given, length) {
    const between = gaps(places);
    const rooms = places.map((_, i) => Math.min(between[i - 1] ?? length, between[i] ?? length) - 5);
    for (const font of text.smaller(given).slice(0, 3)) {
      for (const tried of [texts, texts.map((each, i) => text.wrap(each, rooms[i], font))]) {
        const widths = tried.map((each) => text.width(each, font));
        const low = tried.every((each) => text.lines(each).length <= MOST_LEVEL_LINES);
        if (low && Math.max(...widths) <= length && clear(places, widths, 5)) return { texts: tried, font, angle: 0 };
      }
    }
  }

  function turned(texts, places, font, { width, height, _size }, angle) {
    const flat = texts.map((each) => each.replaceAll("<br>", " "));
    const slant = Math.abs(angle) < 90 && angle ? angle : -45;
    const [rise, run] = [Math.sin, Math.cos].map((part) => Math.abs(part((slant * Math.PI) / 180)));
    const longest = text.widest(flat, font);
    const apart = gaps(places).every((gap) => gap * rise >= 1.1 * font.size);
    const slants = Math.abs(angle) !== 90 && apart && longest * rise <= SHARES[0] * height && longest * run <= 0.25 * width;
    return slants ? { texts: flat, font, angle: slant } : { ...stacked(flat, places, font, height, _size.t), angle: angle > 0 ? 90 : -90 };
  }

  function numbers(texts, places, font, along, least) {
    const extent = along === "x" ? Math.max(text.widest(texts, font), least) + 6 : font.size;
    return { texts, font, kept: thinned(places, extent), angle: along === "x" ? 0 : undefined };
  }

  function fitListed(draft, axis, values, given, font) {
    const [path, along] = [`layout.${axis._name}`, axis._id[0]];
    const place = (value) => axis.l2p(axis.type === "category" ? axis.d2l_noadd(value) : axis.d2l(value));
    const seen = values.map((value, i) => ({ value, label: String(given?.[i] ?? value), at: place(value) }))
      .filter(({ at, label }) => label && at > -1 && at < axis._length + 1)
      .sort((a, b) => (along === "x" ? a.at - b.at : b.at - a.at));
    if (!seen.length) return;
    const [texts, places] = [seen.map(({ label }) => label), seen.map(({ at }) => at)];
    const titled = Boolean(draft.given(`${path}.title.text`));
    const angle = draft.given(`${path}.tickangle`);
    const fit = texts.every((each) => NUMBER.test(each)) && !angle
      ? numbers(given ? texts : seen.map(({ value }) => String(+value.toPrecision(6))), places, font, along, draft.columnWidths?.[axis._id] ?? 0)
      : along === "y" ? stacked(texts, places, font, draft.full.width, draft.full._size.r + 20 * titled)
      : (!angle && level(texts, places, font, axis._length)) || turned(texts, places, font, draft.full, angle);
    const kept = fit.kept ?? seen.map((_, i) => i);
    if (kept.length < seen.length || (given && kept.some((i) => fit.texts[i] !== texts[i]))) {
      draft.set(`${path}.tickvals`, kept.map((i) => seen[i].value));
      if (given) draft.set(`${path}.ticktext`, kept.map((i) => fit.texts[i]));
    }
    if (fit.font.size !== font.size) draft.set(`${path}.tickfont.size`, fit.font.size);
    if (fit.angle || (fit.angle === 0 && isOverruled(axis))) draft.set(`${path}.tickangle`, fit.angle);
  }

  // Plotly turns labels by itself, unless it is told an angle.
  const isOverruled = (axis) => axis.tickangle !== "auto" || axis._tickAngles?.[`${axis._id}tick`];

  function fitAutomatic(draft, axis, font) {
    const ticks = (axis._vals ?? []).filter((tick) => !tick.minor);
    if (ticks.length < 2) return;
    const level = axis._id[0] === "x";
    const extent = level ? text.widest(ticks.map((tick) => tick.text), font) + 5 : font.size;
    const step = Math.ceil(extent / Math.min(...gaps(ticks.map((tick) => axis.l2p(tick.x)))));
    if (step > 1 && step < Infinity) draft.set(`layout.${axis._name}.ticklabelstep`, step);
    if (level && (step > 1 || isOverruled(axis))) draft.set(`layout.${axis._name}.tickangle`, 0);
  }

  exprism.labels.axes = (full) => Object.keys(full).filter((name) => /^[xy]axis\d*$/.test(name) && full[name].visible && full[name]._length).map((name) => full[name]);

  // A table under the plot, such as the numbers at risk, has a column at each tick.
  function tableTraces({ plot, full }) {
    const axis = full[full.meta?.table?.axis];
    return axis ? plot._fullData.filter((trace) => trace.yaxis === axis._id) : [];
  }

  function fitTable(draft, traces) {
    const { full } = draft;
    const [{ axis: name, keys }, { size }] = [full.meta.table, full.font];
    const kept = new Set(draft.wanted.get("layout.xaxis.tickvals") ?? traces[0].x);
    for (const { index, x } of traces) {
      draft.set(`data.${index}.text`, draft.given(`data.${index}.text`).map((cell, i) => (kept.has(x[i]) ? cell : "")));
    }
    if (text.widest(draft.given(`layout.${name}.ticktext`), full.font) > 0.3 * full.width) draft.set(`layout.${name}.ticktext`, keys);
    // The figure's own layout is kept where it has a little room to spare, as each change draws it all again.
    const suffices = (has, needs, spare) => has >= needs - 1 && has <= needs + spare;
    const standoff = Math.ceil(draft.columnWidths.x / 2);
    if (!suffices(draft.given(`layout.${name}.ticklabelstandoff`), standoff, 8)) draft.set(`layout.${name}.ticklabelstandoff`, standoff);
    const rows = 1.3 * size * keys.length;
    const titled = text.height(full.xaxis.title.text, full.xaxis.title.font);
    const below = rows + 2.6 * size + titled + 20;
    const share = (pixels, most) => +Math.min(pixels / full._size.h, most).toFixed(3);
    const [top, bottom] = [draft.given(`layout.${name}.domain`)[1], draft.given("layout.yaxis.domain")[0]].map((end) => end * full._size.h);
    if (!suffices(top, rows, 0.2 * rows) || !suffices(bottom - top, below - rows, 18)) {
      draft.set(`layout.${name}.domain`, [0, share(rows, 0.6)]);
      draft.set("layout.yaxis.domain", [share(below, 0.9), 1]);
    }
    draft.squeezed = full._size.h - below < 9 * size;
  }

  // Plotly keeps 64 px for the plot's area, even if labels must leave the picture for that.
  shaping.push((draft) => {
    for (const [name, side] of [["minreducedwidth", "w"], ["minreducedheight", "h"]]) {
      if (draft.full[name] === LEAST_AREA || draft.full._size[side] <= draft.full[name] + 1) draft.set(`layout.${name}`, LEAST_AREA);
    }
  });

  shaping.push((draft) => {
    const table = tableTraces(draft);
    const cells = table.flatMap(({ index }) => draft.given(`data.${index}.text`));
    draft.columnWidths = { x: text.widest(cells, draft.full.font) };
    for (const axis of exprism.labels.axes(draft.full)) {
      if (!axis.showticklabels || axis._name === draft.full.meta?.table?.axis) continue;
      const { font, values, texts } = draft.once(axis._name, () => {
        const listed = axis.tickmode === "array";
        const values = listed ? Array.from(axis.tickvals) : axis.type === "category" && [...axis._categories];
        return { font: { ...axis.tickfont }, values, texts: listed ? axis.ticktext && Array.from(axis.ticktext) : values };
      });
      if (values) fitListed(draft, axis, values, texts || (axis.type === "category" ? values : undefined), font);
      else fitAutomatic(draft, axis, font);
    }
    if (table.length) fitTable(draft, table);
  });
})();
