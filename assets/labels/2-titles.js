// Titles and legends that are longer than their room are wrapped.
(() => {
  const { text, shaping } = exprism.labels;
  const EDGE = 4;
  const KEY = 46; // A legend's symbol, with the gaps around it.
  const ABOVE = { orientation: "h", x: 0, xanchor: "left", y: 1.01, yanchor: "bottom" };

  const around = (middle, side) => 2 * (Math.min(middle, side - middle) - EDGE);

  // In three lines, if a smaller font makes that possible.
  function fitTitle(draft, path, drawn, room) {
    const [title, given] = [draft.given(`${path}.text`), draft.once(path, () => ({ ...drawn }))];
    if (!title || text.width(title, given) <= room) return;
    const fonts = text.smaller(given);
    const font = fonts.find((each) => text.lines(text.wrap(title, room, each, true)).length <= 3) ?? fonts.at(-1);
    draft.set(`${path}.text`, text.cut(title, room, 5, font));
    if (font.size !== given.size) draft.set(`${path}.font.size`, font.size);
  }

  function axisTitles(draft) {
    const { full } = draft;
    const titled = exprism.labels.axes(full).filter((axis) => draft.given(`layout.${axis._name}.title.text`));
    for (const axis of titled) {
      const alone = !titled.some((other) => other !== axis && other.side === axis.side);
      const whole = around(axis._offset + axis._length / 2, axis._id[0] === "x" ? full.width : full.height);
      // A title may pass its axis's ends, but not so far as to reach what is beside it.
      const beyond = !alone ? 10 : axis._id[0] === "x" || !full.meta?.table ? 120 : 50;
      fitTitle(draft, `layout.${axis._name}.title`, axis.title.font, Math.min(whole, axis._length + beyond));
    }
  }

  function colourBars(draft) {
    const { _size: area, width, height } = draft.full;
    for (const trace of draft.plot._fullData) {
      const [path, bar] = trace.marker?.showscale ? ["marker.colorbar", trace.marker.colorbar] : ["colorbar", trace.showscale && trace.colorbar];
      if (!bar) continue;
      const upright = bar.orientation === "v";
      const length = bar.len * (bar.lenmode === "pixels" ? 1 : upright ? area.h : area.w);
      const shift = ({ top: 1, bottom: -1, left: 1, right: -1 }[upright ? bar.yanchor : bar.xanchor] ?? 0) * (length / 2);
      const room = upright ? around(area.t + (1 - bar.y) * area.h + shift, height) : around(area.l + bar.x * area.w + shift, width);
      const alongside = upright === (bar.title.side === "right");
      fitTitle(draft, `data.${trace.index}.${path}.title`, bar.title.font, alongside ? Math.min(room, length + (upright ? 60 : 20)) : 0.25 * width);
    }
  }

  // Beside the plot, if its entries can be wrapped to a fair share of the width and still fit the height.
  function beside(names, title, given, { width, height }) {
    for (const share of width < 260 ? [] : [0.33, 0.45]) {
      for (const font of text.smaller(given)) {
        const room = share * width;
        const wrapped = names.map((name) => text.wrap(name, room - KEY, font));
        const rows = wrapped.reduce((sum, name) => sum + Math.max(text.LEADING * font.size * text.lines(name).length, 16) + 3, 0);
        const heading = title ? text.height(text.wrap(title, room, given, true), given) + 8 : 0;
        if (text.widest(wrapped, font) <= room - KEY && rows + heading + 26 <= height) return { wrapped, font, room };
      }
    }
  }

  function legend(draft, id) {
    const { full } = draft;
    const [path, drawn] = [`layout.${id}`, full[id]];
    const traces = draft.plot._fullData.filter((trace) => trace.visible && trace.showlegend && trace.legend === id && draft.given(`data.${trace.index}.name`));
    if (!drawn?.visible || !traces.length) return;
    const given = draft.once(path, () => ({ font: { ...drawn.font }, upright: drawn.orientation === "v" }));
    const [names, title] = [traces.map(({ index }) => String(draft.given(`data.${index}.name`))), draft.given(`${path}.title.text`)];
    let fit = given.upright && beside(names, title, given.font, full);
    if (!fit) {
      if (given.upright) for (const [key, value] of Object.entries(ABOVE)) draft.set(`${path}.${key}`, value);
      const fromEdge = text.widest(names, given.font) + KEY > full.width - full._size.l - 8;
      const room = full.width - (fromEdge ? full._size.r : full._size.l) - 12;
      if (fromEdge) for (const [key, value] of Object.entries({ x: 1, xanchor: "right" })) draft.set(`${path}.${key}`, value);
      fit = { wrapped: text.cutApart(names, room - KEY, 3, given.font), font: given.font, room };
      const inOneRow = names.reduce((sum, name) => sum + text.width(name, given.font) + KEY, 0);
      if (title && text.width(title, drawn.title.font) + inOneRow > full._size.w) draft.set(`${path}.title.side`, "top");
    }
    traces.forEach(({ index }, i) => fit.wrapped[i] !== names[i] && draft.set(`data.${index}.name`, fit.wrapped[i]));
    if (fit.font.size !== given.font.size) draft.set(`${path}.font.size`, fit.font.size);
    fitTitle(draft, `${path}.title`, drawn.title.font, fit.room);
    // Or Plotly would scroll it, which an export cannot.
    if (drawn._height > drawn._effHeight || drawn.maxheight === full.height) draft.set(`${path}.maxheight`, full.height);
  }

  // Plotly moves a title of several lines off the page as it makes room for it, so further lines are a subtitle.
  function figureTitle(draft) {
    const { title, width } = draft.full;
    const [first, second] = ["text", "subtitle.text"].map((part) => draft.given(`layout.title.${part}`));
    if (!first) return;
    const room = width - title.pad.l - title.pad.r - 2 * EDGE;
    const [line, ...rest] = text.lines(text.wrap(first, room, title.font, true));
    const under = [...rest, ...(second ? [text.wrap(second, room, rest.length ? title.font : title.subtitle.font, true)] : [])];
    draft.set("layout.title.text", line);
    if (under.length) draft.set("layout.title.subtitle.text", under.join("<br>"));
    if (rest.length) draft.set("layout.title.subtitle.font", { size: title.font.size, weight: title.font.weight });
  }

  function boxedNotes({ annotations, full: { xaxis, yaxis, font: given } }) {
    for (const note of annotations.filter(({ name }) => name?.startsWith("within "))) {
      const [width, height] = note.name.split(" ").slice(1).map((units, i) => Math.abs(units * [xaxis, yaxis][i]._m));
      const most = (font) => Math.max(Math.floor(height / (text.LEADING * font.size)), 1);
      const fonts = text.smaller(given);
      const font = fonts.find((each) => text.lines(text.wrap(note.text, width, each, true)).length <= most(each)) ?? fonts.at(-1);
      note.text = text.cut(note.text, width, most(font), font);
      if (font.size !== given.size) note.font = { size: font.size };
    }
  }

  shaping.push(boxedNotes, axisTitles, colourBars, figureTitle, (draft) => draft.full.showlegend && draft.full._legends.forEach((id) => legend(draft, id)));
})();
