// Measuring, wrapping and cutting Plotly's text, which may hold tags and entities.
(() => {
  const { SMALLEST_FONT } = exprism.labels;
  const LEADING = 1.3;
  const LETTER = /<[^>]*>|&#?\w+;|./gsu;
  // Up to and with a place where a line may end, which is never within “n = 12”.
  const WORD = /(?:<[^>]*>| = |[^ _/\-<]|(?<![\p{L}\d])-)*(?:[_/-]+ *| +|$)/gu;
  const ruler = document.createElement("canvas").getContext("2d");

  const lines = (text) => String(text).split("<br>");
  const bare = (line) => line.replace(/<[^>]*>/g, "").replace(/&#?\w+;/g, "&");

  function width(text, { size, family, weight }) {
    const font = `${String(text).includes("<b>") ? "bold" : (weight ?? "normal")} ${size}px ${family}`;
    if (ruler.last !== font) ruler.font = ruler.last = font;
    return Math.max(...lines(text).map((line) => ruler.measureText(bare(line)).width));
  }

  const widest = (texts, font) => texts.reduce((most, text) => Math.max(most, width(text, font)), 0);
  const height = (text, { size }) => size * (1 + LEADING * (lines(text).length - 1));

  function filled(pieces, room, font) {
    const made = [""];
    for (const piece of pieces) {
      const last = made.at(-1);
      if (bare(last) && width((last + piece).trimEnd(), font) > room) made.push(piece);
      else made[made.length - 1] += piece;
    }
    return made;
  }

  // The lines keep their spaces, so that they can be joined again.
  function broken(text, room, font, anywhere) {
    const split = (word) => (anywhere && width(word.trimEnd(), font) > room ? word.match(LETTER) : [word]);
    return lines(text).flatMap((line) => filled(`${line} `.match(WORD).filter(Boolean).flatMap(split), room, font));
  }

  const joined = (made) => made.map((line) => line.trim()).join("<br>");

  // Between words, so a long one can still exceed the room. With `anywhere`, such a word is split.
  const wrap = (text, room, font, anywhere = false) => (width(text, font) <= room ? text : joined(broken(text, room, font, anywhere)));

  // At most so many lines, cut at the end.
  function cut(text, room, most, font) {
    const all = broken(text, room, font, true);
    if (all.length <= most) return joined(all);
    const [last] = filled(all.slice(most - 1).join("").match(LETTER), room - width("…", font), font);
    return `${joined([...all.slice(0, most - 1), last])}…${String(text).match(/(<\/\w+>)*$/)[0]}`;
  }

  // Texts that the cut leaves alike get back their last word.
  function cutApart(texts, room, most, font) {
    const short = texts.map((text) => cut(text, room, most, font));
    const alike = (made, i) => made.some((other, j) => other === made[i] && texts[j] !== texts[i]);
    const ended = short.map((each, i) => {
      if (!alike(short, i)) return each;
      const end = bare(texts[i].replaceAll("<br>", " ")).match(WORD).filter(Boolean).at(-1).slice(-8);
      return cut(texts[i], room - width(end, font), most, font) + end;
    });
    return ended.map((each, i) => (alike(ended, i) ? `${cut(texts[i], room - width(` #${i + 1}`, font), most, font)} #${i + 1}` : each));
  }

  // The font, and then each smaller one that can still be read.
  function smaller(font) {
    const steps = Math.max(Math.ceil(font.size - SMALLEST_FONT), 0);
    return Array.from({ length: steps + 1 }, (_, step) => ({ ...font, size: step ? Math.max(font.size - step, SMALLEST_FONT) : font.size }));
  }

  exprism.labels.text = { LEADING, lines, bare, width, widest, height, wrap, cut, cutApart, smaller };
})();
