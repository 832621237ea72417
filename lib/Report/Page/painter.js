// Draws one frame of a pool: address upward, time to the right.
//
// The boxes are filled straight into the canvas's pixels, which is several times faster than a
// drawing call for each. Hovering draws no frame.

const INK = "#16202e";

// The horizontal lines, for the picture and its legend.
function getLevels(pool) {
  return [
    { name: "high-water mark", bytes: pool.peak, color: "faint", style: "solid" },
    { name: "live bound", bytes: pool.live_bound || null, color: "bound", style: "dashed" },
    { name: "capacity", bytes: pool.capacity, color: "limit", style: "solid" },
    { name: "address limit", bytes: pool.address_limit, color: "limit", style: "dotted" },
  ].filter((level) => level.bytes !== null);
}

class Painter {
  // `view` maps columns and offsets to pixels.
  constructor(canvas, pool, view) {
    this.ratio = window.devicePixelRatio;
    canvas.width = Math.max(canvas.clientWidth * this.ratio, 1);
    canvas.height = Math.max(canvas.clientHeight * this.ratio, 1);
    this.context = canvas.getContext("2d");
    this.context.scale(this.ratio, this.ratio);
    this.style = getComputedStyle(canvas);
    this.context.font = `11.5px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
    this.pool = pool;
    this.view = view;
  }

  // `layers` lists the boxes of each colour. `matches`, if given, stand out from them.
  paint(layers, matches) {
    const { context, view } = this;
    const image = context.createImageData(context.canvas.width, context.canvas.height);
    const roomy = [];
    for (const [color, boxes] of layers) this.#fill(image, boxes, color, matches ? 64 : 255, 1, roomy);
    if (matches) this.#fill(image, matches, "match", 255, 3, roomy);
    context.putImageData(image, 0, 0);
    context.globalCompositeOperation = "destination-over";
    this.#drawAxes();
    context.globalCompositeOperation = "source-over";

    context.beginPath();
    context.rect(view.x0, view.y0, view.width, view.height);
    context.clip();
    roomy.forEach((box) => this.#drawLabel(box));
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

  // No box is drawn under `smallest` pixels. Those with room for a label are added to `roomy`.
  #fill(image, boxes, color, alpha, smallest, roomy) {
    const { view, ratio } = this;
    const channels = this.style.getPropertyValue(`--${color}`).match(/\w\w/g).map((hex) => parseInt(hex, 16));
    const [value] = new Uint32Array(Uint8Array.of(...channels, alpha).buffer);
    const pixels = new Uint32Array(image.data.buffer);
    const measure = (start, length) =>
      Math.max(Math.round((start + length) * ratio) - Math.round(start * ratio), smallest);
    for (const box of boxes) {
      if (!view.shows(box)) continue;
      const { x, y, width, height } = view.toPixels(box);
      const [across, down] = [measure(x, width), measure(y, height)];
      let at = Math.round(y * ratio) * image.width + Math.round(x * ratio);
      for (let rows = down > 3 ? down - 1 : down; rows > 0; --rows, at += image.width) {
        for (let column = 0; column < across; ++column) pixels[at + column] = value;
        // A hairline parts it from the buffer before, which it may overlap by a step.
        if (across > 3) pixels[at] = 0;
      }
      if (width > 48 && height > 15 && alpha === 255) roomy.push(box);
    }
  }

  #drawLabel(box) {
    const { context } = this;
    const { x, y, width, height } = this.view.toPixels(box);
    const lines = [getName(box.buffer), getShape(box.buffer)]
      .filter((line) => line && context.measureText(line).width < width - 9)
      .slice(0, height > 32 ? 2 : 1);
    context.fillStyle = INK;
    lines.forEach((line, index) =>
      context.fillText(line, x + 4, y + height / 2 + 14 * (index - (lines.length - 1) / 2)));
  }

  // Where several columns share a pixel, the busiest one is drawn.
  #drawLiveBytes() {
    const { context, view, pool } = this;
    const group = Math.ceil((view.right - view.left) / view.width);
    const last = Math.min(Math.ceil(view.right), pool.columns);
    this.#use("curve");
    for (let column = Math.floor(view.left), before; column < last; column += group) {
      const most = pool.liveBytes.subarray(column, column + group).reduce((a, b) => Math.max(a, b));
      const [x, y] = [view.toX(column), view.clampY(view.toY(most))];
      // Faint risers, which would otherwise pass for the edges of boxes.
      context.globalAlpha = 0.4;
      context.fillRect(x, y, 1, (before ?? y) - y);
      context.globalAlpha = 1;
      context.fillRect(x, y - 1, view.toX(column + group) - x, 2);
      before = y;
    }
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
