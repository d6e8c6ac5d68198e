// Lays out SOM portraits for the room that there is: in how many columns, under their titles, and with their spots' names.
(() => {
  const { text, shaping, SMALLEST_FONT } = exprism.labels;
  const [EDGE, PAD, BAR] = [8, 6, 10];
  const LEADER = { showarrow: true, arrowhead: 0, arrowwidth: 0.7, arrowcolor: "#7C8594" };

  const sum = (values) => values.reduce((total, each) => total + each, 0);
  const best = (plans) => plans.reduce((kept, plan) => (plan.worth > kept.worth ? plan : kept));
  const pitch = (name, font) => text.LEADING * font.size * text.lines(name).length;
  const letterCount = (title) => text.bare(title).replace(/[\s…]/g, "").length || 1;
  const legible = (font, given) => (font.size / given.size) ** 1.5;

  // `gap` and `heading` are in nodes, as they become blank cells of the one heatmap. A node is `unit` pixels wide.
  function tiling({ grid, count }, columns, titles, font, [width, height]) {
    const [rows, room] = [Math.ceil(count / columns), width / columns - PAD];
    const wrapped = titles.map((title) => text.lines(title).map((line) => text.cut(line, room, 3, font)).join("<br>"));
    const above = titles.length ? Math.max(...wrapped.map((title) => pitch(title, font))) + PAD / 2 + 1 : 0;
    const across = text.widest(wrapped, font) + PAD;
    let unit = Math.max(Math.min(width / columns, height / rows - above) / grid, 0.05);
    const blank = () => [Math.max(Math.ceil(across / unit) - grid, Math.ceil(grid / 12)), Math.ceil((above + (rows > 1) * PAD) / unit)];
    const size = ([gap, heading]) => [Math.max((columns * (grid + gap) - gap) * unit, (columns - 1) * (grid + gap) * unit + across - PAD), (rows * (grid + heading) - heading) * unit + above];
    while (unit > 0.05 && (size(blank())[0] > width || size(blank())[1] > height)) unit *= 0.99;
    const [gap, heading] = blank();
    const splitsWords = text.widest(titles.flatMap((title) => title.split(/<br>|[ _-]|(?<!<)\//)), font) > room;
    const kept = Math.min(1, ...wrapped.map((title, i) => letterCount(title) / letterCount(titles[i])));
    const wholeness = splitsWords || kept < 1 ? 0.5 * kept ** 3 : 1;
    return { columns, rows, gap, heading, unit, above, font, titles: wrapped, side: unit * grid, size: size([gap, heading]), wholeness };
  }

  function bestTiling(mosaic, titles, given, room) {
    const options = mosaic.keeps_columns ? [mosaic.columns] : Array.from({ length: Math.min(mosaic.count, 14) }, (_, i) => i + 1);
    return best(options.flatMap((columns) => text.smaller(given).map((font) => {
      const plan = tiling(mosaic, columns, titles, font, room);
      return { ...plan, worth: plan.side * legible(font, given) * (columns === mosaic.columns ? 1.1 : 1) * plan.wholeness };
    })));
  }

  // The ways to name a single map's spots. Each takes `left`, `right` and `below` of the picture, and needs a height of `tall`.
  function namings(spots, font, width, pointing) {
    const wrapped = (room, indent = "\u2003") => spots.map((spot) => ({ ...spot, text: text.wrap(spot.text, room, font).replaceAll("<br>", `<br>${indent}`) }));
    const [wide, tall] = [(some) => text.widest(some.map((spot) => spot.text), font), (some) => sum(some.map((spot) => pitch(spot.text, font)))];
    const inColumns = (some, count) => Array.from({ length: count }, (_, i) => some.slice(...[i, i + 1].map((at) => Math.ceil((at * some.length) / count))));
    const beside = [0.25, 0.35, 0.45].map((share) => wrapped(share * width));
    const pointed = (pointing ? [0.18, 0.25] : []).map((share) => inColumns(wrapped(share * width, "").sort((a, b) => a.x - b.x), 2));
    const listed = [1, 2, 3, 4].map((count) => inColumns(wrapped(width / count - 2 * PAD), count)).filter((lists) => sum(lists.map((list) => wide(list) + PAD)) <= width + PAD);
    return [
      ...pointed.map((lists) => ({ lists, left: wide(lists[0]) + 2 * PAD, right: wide(lists[1]) + 2 * PAD, below: 0, tall: Math.max(...lists.map(tall)), pointing })),
      ...beside.map((list) => ({ lists: [list], left: 0, right: wide(list) + 2 * PAD, below: 0, tall: tall(list) })),
      ...listed.map((lists) => ({ lists, left: 0, right: 0, below: Math.max(...lists.map(tall)) + PAD, tall: 0 })),
    ].map((naming) => ({ ...naming, nameFont: font, widths: naming.lists.map(wide) }));
  }

  // Names that cannot all be had are counted instead.
  function bestNaming(mosaic, titles, given, [width, height], bar) {
    const usual = { ...given, size: Math.max(given.size - 1, SMALLEST_FONT) };
    for (let kept = mosaic.spots.length; ; kept--) {
      const rest = mosaic.spots.length - kept;
      const spots = [...mosaic.spots.slice(0, kept), ...(rest ? [{ text: `and ${rest} more spots` }] : [])];
      const plan = best(text.smaller(usual).flatMap((font) => namings(spots, font, width, mosaic.pointing && !rest)).map((naming) => {
        const tiles = tiling(mosaic, 1, titles, naming.nameFont.size < usual.size ? naming.nameFont : given, [width - naming.left - naming.right, height - bar - naming.below]);
        const fits = naming.tall <= height - (naming.pointing ? bar : 0);
        return { ...tiles, ...naming, worth: fits * tiles.side * legible(naming.nameFont, usual) * (naming.pointing ? 1.35 : 1) };
      }));
      if ((plan.worth && plan.side >= 0.36 * Math.min(width, height)) || kept <= 1) return plan;
    }
  }

  // The node at a portrait's lower left.
  const origin = (grid, { columns, rows, gap, heading }, i) => [(i % columns) * (grid + gap), (rows - 1 - Math.floor(i / columns)) * (grid + heading)];

  function retile(draft, { grid, count }, from, to) {
    const [width, height] = [to.columns * (grid + to.gap) - to.gap, to.rows * (grid + to.heading) - to.heading];
    for (const part of count > 1 ? ["z", "customdata"] : []) {
      const given = draft.once(part, () => draft.plot._fullData[0][part]);
      const made = draft.once(`${part} ${to.columns} ${to.gap} ${to.heading}`, () => {
        const cells = Array.from({ length: height }, () => new Float32Array(width).fill(NaN));
        for (let i = 0; i < count; i++) {
          const [[x0, y0], [x1, y1]] = [origin(grid, from, i), origin(grid, to, i)];
          for (let row = 0; row < grid; row++) cells[y1 + row].set(given[y0 + row].slice(x0, x0 + grid), x1);
        }
        return cells;
      });
      draft.set(`data.0.${part}`, made);
    }
    return [width, height];
  }

  // Discs that would cover each other move apart.
  function spread(places, apart) {
    for (let round = 0; round < 30; round++) {
      for (const [i, a] of places.entries()) {
        for (const b of places.slice(i + 1)) {
          const [dx, dy] = [b.x - a.x || 0.01, b.y - a.y];
          const push = Math.max(apart / Math.hypot(dx, dy) - 1, 0) / 2;
          Object.assign(a, { x: a.x - push * dx, y: a.y - push * dy });
          Object.assign(b, { x: b.x + push * dx, y: b.y + push * dy });
        }
      }
    }
    return places;
  }

  function letter(draft, { grid }, from, to) {
    const trace = draft.plot._fullData.find(({ name }) => name === "letters");
    if (!trace) return [];
    const given = draft.once("letters", () => Array.from(trace.x, (x, i) => ({ x, y: trace.y[i] })));
    const size = Math.round(Math.min(Math.max(to.side / 18, SMALLEST_FONT), draft.full.font.size));
    const radius = (size + 2) / to.unit / 2;
    const inside = (node) => Math.min(Math.max(node, radius - 0.5), grid - 0.5 - radius);
    const places = spread(given.map(({ x, y }) => {
      const tile = (from.rows - 1 - Math.floor((y + 0.5) / (grid + from.heading))) * from.columns + Math.floor((x + 0.5) / (grid + from.gap));
      const [[x0, y0], [x1, y1]] = [origin(grid, from, tile), origin(grid, to, tile)];
      return { x: inside(x - x0) + x1, y: inside(y - y0) + y1 };
    }), 2 * radius);
    const changes = { x: places.map(({ x }) => x), y: places.map(({ y }) => y), "textfont.size": size, "marker.size": size + 2 };
    for (const [path, value] of Object.entries(changes)) draft.set(`data.${trace.index}.${path}`, value);
    return places.map((place, i) => ({ ...place, letter: trace.text[i] }));
  }

  // The middles of names in a column, each as near to where it is `wanted` as the others allow.
  function inOrder(wanted, heights, top, bottom) {
    const starts = heights.map((_, i) => sum(heights.slice(0, i)) + heights[i] / 2);
    const free = wanted.map((y, i) => y - starts[i]);
    const even = free.map((_, i) => (Math.max(...free.slice(0, i + 1)) + Math.min(...free.slice(i))) / 2);
    return even.map((y, i) => Math.max(Math.min(y, bottom - sum(heights)), top) + starts[i]);
  }

  // Positions are in pixels from the top left of the room.
  function nameSpots({ annotations }, plan, map, letters, paper, [width, height], bar) {
    const font = { size: plan.nameFont.size };
    const bare = { font, align: "left", borderpad: 0, borderwidth: 0, xanchor: "left", yanchor: "top" };
    plan.lists.forEach((list, side) => {
      const joined = list.map((spot) => spot.text).join("<br>");
      if (plan.below) {
        const spare = (width - sum(plan.widths)) / plan.widths.length;
        const x = sum(plan.widths.slice(0, side)) + spare * (side + 0.5);
        return annotations.push({ ...bare, text: joined, ...paper(x, map.bottom + bar + PAD) });
      }
      if (!plan.pointing) return annotations.push({ ...bare, text: joined, ...paper(map.beyond + 2 * PAD, Math.min(map.top, height - plan.tall)) });
      const spots = list.map((spot) => ({ ...spot, ...letters.find(({ letter }) => letter === spot.letter) })).sort((a, b) => b.y - a.y);
      const levels = spots.map(({ y }) => map.bottom - (y + 0.5) * plan.unit);
      inOrder(levels, spots.map((spot) => pitch(spot.text, font)), 0, Math.max(map.bottom, plan.tall)).forEach((level, i) => {
        const { x, y, text: name } = spots[i];
        const ax = (side ? map.right + PAD : map.left - PAD) - map.left - (x + 0.5) * plan.unit;
        const anchor = side ? "left" : "right";
        annotations.push({ ...bare, ...LEADER, text: name, x, y, ax, ay: level - levels[i], xanchor: anchor, align: anchor, yanchor: "middle", standoff: 7, borderpad: 1 });
      });
    });
  }

  // The room that the colour bar takes, with its ticks and title.
  function barDepth({ plot, full }) {
    const { orientation, title } = plot._fullData[0].colorbar;
    const ticks = [...plot.querySelectorAll(".cbaxis text")].map((tick) => tick.textContent);
    return BAR + 3 * PAD + pitch(title.text, title.font) + (orientation === "h" ? full.font.size : Math.max(text.widest(ticks, full.font), 1.5 * full.font.size) + PAD);
  }

  shaping.push((draft) => {
    const { full } = draft;
    const mosaic = full.meta?.mosaic;
    if (!mosaic) return;
    const [area, bar, named] = [{ w: full.width - 2 * EDGE, h: full.height - full._size.t - EDGE }, barDepth(draft), mosaic.spots.length > 0];
    const headings = draft.annotations.filter(({ name }) => name === "portrait");
    const [titles, room] = [headings.map((each) => each.text), [area.w - (named ? 0 : bar), area.h]];
    const plan = named ? bestNaming(mosaic, titles, full.font, room, bar) : bestTiling(mosaic, titles, full.font, room);
    const from = { columns: mosaic.columns, rows: Math.ceil(mosaic.count / mosaic.columns), gap: mosaic.gap, heading: mosaic.gap };
    const nodes = retile(draft, mosaic, from, plan);
    const [width, height] = nodes.map((count) => count * plan.unit);
    const middle = (room[0] + (plan.left ?? 0) - (plan.right ?? 0)) / 2;
    const top = plan.above + (plan.pointing ? Math.max(plan.tall - plan.size[1], 0) / 2 : 0);
    const map = { left: middle - width / 2, right: middle + width / 2, beyond: middle + plan.size[0] / 2, top, bottom: top + height };
    const paper = (x, y) => ({ x: x / area.w, y: 1 - y / area.h, xref: "paper", yref: "paper" });
    const within = (ends) => ends.map((end) => Math.min(Math.max(+end.toFixed(5), 0), 1));
    draft.set("layout.xaxis.domain", within([map.left / area.w, map.right / area.w]));
    draft.set("layout.yaxis.domain", within([1 - map.bottom / area.h, 1 - map.top / area.h]));
    ["xaxis", "yaxis"].forEach((axis, i) => draft.set(`layout.${axis}.range`, [-0.5, nodes[i] - 0.5]));
    const length = named ? Math.min(Math.max(0.9 * width, 90), 260) : Math.min(Math.max(height, 70), Math.max(1.2 * plan.side, 110), area.h);
    const at = named
      ? { ...paper(Math.max(middle, length / 2), Math.max(map.bottom, plan.pointing ? plan.tall : 0) + PAD), xanchor: "center", yanchor: "top" }
      : { ...paper(map.beyond, Math.max(map.bottom, length)), xanchor: "left", yanchor: "bottom" };
    for (const [key, value] of Object.entries({ ...at, len: Math.round(length), lenmode: "pixels" })) draft.set(`data.0.colorbar.${key}`, value);
    headings.forEach((heading, i) => {
      const [x, y] = origin(mosaic.grid, plan, i);
      const place = paper(map.left + (x + mosaic.grid / 2) * plan.unit, map.bottom - (y + mosaic.grid) * plan.unit - plan.above);
      Object.assign(heading, { text: plan.titles[i], font: { size: plan.font.size }, xanchor: "center", yanchor: "top", borderpad: 0, ...place });
    });
    const letters = letter(draft, mosaic, from, plan);
    if (named) nameSpots(draft, plan, map, letters, paper, room, bar);
  });
})();
