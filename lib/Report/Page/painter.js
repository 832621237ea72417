// Draws one frame of a pool: address upward, time to the right.
//
// A frame is one pass over the boxes, a colour at a time. Hovering draws no frame.

const INK = "#16202e";

// The horizontal lines, for the picture and its legend.
function getLevels(pool) {
  return [
    { name: "high-water mark", bytes: pool.peak, color: "faint", style: "solid" },
    { name: "live bound", bytes: pool.live_bound, color: "bound", style: "dashed" },
    { name: "capacity", bytes: pool.capacity, color: "limit", style: "solid" },
    { name: "address limit", bytes: pool.address_limit, color: "limit", style: "dotted" },
  ].filter((level) => level.bytes !== null);
}

class Painter {
  // `view` maps columns and offsets to pixels.
  constructor(canvas, pool, view) {
    const ratio = window.devicePixelRatio;
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = canvas.clientHeight * ratio;
    this.context = canvas.getContext("2d");
    this.context.scale(ratio, ratio);
    this.style = getComputedStyle(canvas);
    this.context.font = `11.5px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
    this.pool = pool;
    this.view = view;
  }

  // `layers` lists the boxes of each colour. `matches`, if given, stand out from them.
  paint(layers, matches) {
    const { context, view } = this;
    this.#drawAxes();
    context.beginPath();
    context.rect(view.x0, view.y0, view.width, view.height);
    context.clip();
    context.globalAlpha = matches ? 0.25 : 1;
    for (const [color, boxes] of layers) this.#drawBoxes(boxes, color);
    context.globalAlpha = 1;
    if (matches) this.#drawBoxes(matches, "match", 3);
    this.#drawLiveBytes();
    getLevels(this.pool).forEach((level) => this.#drawLevel(level));
  }

  #use(color) {
    this.context.fillStyle = this.context.strokeStyle = this.style.getPropertyValue(`--${color}`);
  }

  #drawAxes() {
    const { context, view, pool } = this;
    const bottom = view.y0 + view.height;
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2((view.high - view.low) / 9)));
    context.textAlign = "right";
    for (let tick = 0, first = Math.ceil(view.low / stride); tick < 10; ++tick) {
      const offset = (first + tick) * stride;
      if (offset > view.high) break;
      this.#use("rule");
      context.fillRect(view.x0, Math.round(view.toY(offset)), view.width, 1);
      this.#use("faint");
      const exact = offset / stride > 64;
      const label = exact ? `0x${offset.toString(16)}` : formatSize(offset).replace(/\.?0+ (?=.i)/, " ");
      context.fillText(label, view.x0 - 8, view.toY(offset));
    }
    this.#use("faint");
    context.fillText("step", view.x0 - 20, bottom + 15);
    context.textAlign = "center";
    const every = Math.ceil(((view.right - view.left) * 90) / view.width);
    for (let column = Math.ceil(view.left / every) * every; column <= view.right; column += every) {
      context.fillRect(Math.round(view.toX(column)), bottom, 1, 5);
      context.fillText(pool.steps[column], view.toX(column), bottom + 15);
    }
    context.textAlign = "left";
  }

  #drawBoxes(boxes, color, smallest = 1) {
    const { context, view } = this;
    const roomy = [];
    this.#use(color);
    for (const box of boxes) {
      if (!view.shows(box)) continue;
      const { x, y, width, height } = view.toPixels(box);
      // A box with room for it leaves a hairline to its neighbours.
      context.fillRect(x, y, Math.max(width - (width > 3), smallest),
                       Math.max(height - (height > 3), smallest));
      if (width > 48 && height > 15) roomy.push([box.buffer, x, y, width, height]);
    }
    context.fillStyle = INK;
    for (const [buffer, x, y, width, height] of roomy) {
      const lines = [getName(buffer), getShape(buffer)]
        .filter((line) => line && context.measureText(line).width < width - 9)
        .slice(0, height > 32 ? 2 : 1);
      lines.forEach((line, index) =>
        context.fillText(line, x + 4, y + height / 2 + 14 * (index - (lines.length - 1) / 2)));
    }
  }

  // Where several columns share a pixel, the busiest one is drawn.
  #drawLiveBytes() {
    const { context, view, pool } = this;
    const group = Math.ceil((view.right - view.left) / view.width);
    const last = Math.min(Math.ceil(view.right), pool.columns);
    context.beginPath();
    for (let column = Math.floor(view.left); column < last; column += group) {
      const most = pool.liveBytes.subarray(column, column + group).reduce((a, b) => Math.max(a, b));
      const y = view.clampY(view.toY(most));
      context.lineTo(view.toX(column), y);
      context.lineTo(view.toX(column + group), y);
    }
    this.#use("curve");
    context.lineWidth = 1.25;
    context.stroke();
  }

  #drawLevel({ bytes, color, style }) {
    const { context, view } = this;
    const y = view.clampY(view.toY(bytes));
    this.#use(color);
    context.lineWidth = 2;
    context.setLineDash({ solid: [], dashed: [8, 6], dotted: [2, 3] }[style]);
    context.beginPath();
    context.moveTo(view.x0, y);
    context.lineTo(view.x0 + view.width, y);
    context.stroke();
  }
}
