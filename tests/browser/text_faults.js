(plot) => {
  // The faults of a drawn plot's texts, as [kind, text]. It reads the SVG, and knows nothing of how they were placed.
  const picture = plot.querySelector(".main-svg").getBoundingClientRect();
  const isShown = (element) => element.textContent.trim() && getComputedStyle(element).display !== "none" && getComputedStyle(element).opacity !== "0";

  // The corners of a text's letters, without the leading over and under them.
  function corners(element) {
    const { x, y, width, height } = element.getBBox();
    const [matrix, trim] = [element.getScreenCTM(), 0.2 * parseFloat(getComputedStyle(element).fontSize)];
    const [left, right, top, bottom] = [x + 0.5, x + width - 0.5, y + trim, y + height - trim];
    return [[left, top], [right, top], [right, bottom], [left, bottom]].map((corner) => new DOMPoint(...corner).matrixTransform(matrix));
  }

  function meet(a, b) {
    const parts = (shape) => [0, 1].some((i) => {
      const along = (point) => point.x * (shape[i + 1].x - shape[i].x) + point.y * (shape[i + 1].y - shape[i].y);
      const [first, second] = [a.map(along), b.map(along)];
      return Math.max(...first) <= Math.min(...second) || Math.max(...second) <= Math.min(...first);
    });
    return !parts(a) && !parts(b);
  }

  const square = (x, y, half) => [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([dx, dy]) => ({ x: x + dx * half, y: y + dy * half }));
  const texts = [...plot.querySelectorAll(".main-svg text")].filter(isShown).map((element) => ({ element, text: element.textContent, shape: corners(element) }));
  const marks = [...plot.querySelectorAll(".scatterlayer .points:not(:has(+ .text text)) .point, .boxlayer .point")].map((point) => {
    const { x, y, width, height } = point.getBoundingClientRect();
    return square(x + width / 2, y + height / 2, Math.max(Math.max(width, height) / 2 - 1, 0.5));
  });
  const curves = plot.layout.annotations?.some(({ name }) => name === "corner") ? plot.querySelectorAll(".scatterlayer .js-line") : [];
  for (const curve of curves) {
    for (let at = 0; at < curve.getTotalLength(); at += 4) {
      const { x, y } = curve.getPointAtLength(at).matrixTransform(curve.getScreenCTM());
      marks.push(square(x, y, 0.5));
    }
  }
  const faults = [];
  texts.forEach(({ element, text, shape }, i) => {
    const other = texts.slice(0, i).find((each) => meet(shape, each.shape));
    if (other) faults.push(["overlap", `${text} | ${other.text}`]);
    if (element.closest(".annotation") && marks.some((mark) => meet(shape, mark))) faults.push(["on a point", text]);
    if (shape.some(({ x, y }) => x < picture.left - 1 || x > picture.right + 1 || y < picture.top - 1 || y > picture.bottom + 1)) faults.push(["outside", text]);
    if (text.includes("…")) faults.push(["cut", text]);
  });
  return faults;
}
