// The picture's viewport, and what the pointer does to it.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Columns [left, right) and offsets [low, high), shown in a rectangle of pixels.
class View {
  x0 = 78;
  y0 = 6;

  constructor(pool) {
    // A limit far above the plan would flatten it; the legend still gives its value.
    const near = getLevels(pool).map((level) => level.bytes).filter((bytes) => bytes <= 2 * pool.top);
    this.ceiling = 1.05 * Math.max(pool.top, ...near);
    this.columns = pool.columns;
    this.reset();
  }

  reset() {
    this.show(0, this.columns, 0, this.ceiling);
  }

  show(left, right, low, high) {
    const columns = clamp(right - left, 1, this.columns);
    const bytes = clamp(high - low, Math.min(8, this.ceiling), this.ceiling);
    this.left = clamp(left, 0, this.columns - columns);
    this.right = this.left + columns;
    this.low = clamp(low, 0, this.ceiling - bytes);
    this.high = this.low + bytes;
  }

  // Scales each axis about a pixel.
  zoom(x, y, timeFactor, addressFactor) {
    const [column, offset] = [this.toColumn(x), this.toOffset(y)];
    const across = Math.max(timeFactor, 1 / (this.right - this.left));
    const up = Math.max(addressFactor, Math.min(8 / (this.high - this.low), 1));
    this.show(column + (this.left - column) * across, column + (this.right - column) * across,
              offset + (this.low - offset) * up, offset + (this.high - offset) * up);
  }

  pan(dx, dy) {
    const columns = this.toColumn(0) - this.toColumn(dx);
    const bytes = this.toOffset(0) - this.toOffset(dy);
    this.show(this.left + columns, this.right + columns, this.low + bytes, this.high + bytes);
  }

  resize(canvas) {
    this.width = Math.max(canvas.clientWidth - this.x0 - 16, 1);
    this.height = Math.max(canvas.clientHeight - this.y0 - 24, 1);
  }

  toX = (column) => this.x0 + ((column - this.left) / (this.right - this.left)) * this.width;
  toY = (offset) => this.y0 + ((this.high - offset) / (this.high - this.low)) * this.height;
  toColumn = (x) => this.left + ((x - this.x0) / this.width) * (this.right - this.left);
  toOffset = (y) => this.high - ((y - this.y0) / this.height) * (this.high - this.low);
  clampY = (y) => clamp(y, this.y0 - 4, this.y0 + this.height + 4);

  shows(box) {
    return box.right > this.left && box.left < this.right && box.high > this.low && box.low < this.high;
  }

  // The visible part of a box.
  toPixels(box) {
    const x = this.toX(Math.max(box.left, this.left));
    const y = this.toY(Math.min(box.high, this.high));
    const width = this.toX(Math.min(box.right, this.right)) - x;
    return { x, y, width, height: this.toY(Math.max(box.low, this.low)) - y };
  }
}

class Chart {
  constructor(root) {
    this.canvas = root.querySelector("canvas");
    this.outline = root.querySelector("#outline");
    this.tooltip = root.querySelector("#tooltip");
    this.#listen();
  }

  setPool(pool) {
    this.pool = pool;
    this.view = new View(pool);
    this.view.resize(this.canvas);
    this.layers = new Map();
    for (const box of pool.placedBoxes) {
      const color = pool.getColor(box);
      if (!this.layers.has(color)) this.layers.set(color, []);
      this.layers.get(color).push(box);
    }
  }

  // Null clears the highlight.
  highlight(buffers) {
    const chosen = new Set(buffers);
    this.matches = buffers && this.pool.placedBoxes.filter((box) => chosen.has(box.buffer));
    this.redraw();
  }

  // Zooms to a buffer, with as much again on each side.
  focus(buffer) {
    const box = this.pool.placedBoxes.find((each) => each.buffer === buffer);
    if (!box) return;
    const [columns, bytes] = [box.right - box.left + 2, box.high - box.low];
    this.view.show(box.left - columns, box.right + columns, box.low - bytes, box.high + bytes);
    this.redraw();
    const { x, y, width, height } = this.view.toPixels(box);
    this.#point(box, x + width, y + height / 2);
  }

  zoom(factor) {
    const { view } = this;
    view.zoom(view.x0 + view.width / 2, view.y0 + view.height / 2, factor, factor);
    this.redraw();
  }

  reset() {
    this.view.reset();
    this.redraw();
  }

  // However many events ask, a frame is painted once.
  redraw() {
    this.#point(null);
    this.pendingFrame ??= requestAnimationFrame(() => this.paint());
  }

  paint() {
    this.pendingFrame = null;
    this.view.resize(this.canvas);
    new Painter(this.canvas, this.pool, this.view).paint(this.layers, this.matches);
  }

  // The box under a pixel, or else one that is within two pixels of it.
  #findBox(x, y) {
    const { view } = this;
    for (const slack of [0, 2]) {
      const [left, right] = [view.toColumn(x - slack), view.toColumn(x + slack)];
      const [low, high] = [view.toOffset(y + slack), view.toOffset(y - slack)];
      const found = this.pool.placedBoxes.find((box) =>
        box.left <= right && left < box.right && box.low <= high && low < box.high && view.shows(box));
      if (found) return found;
    }
    return null;
  }

  #point(box, x, y) {
    const { outline, tooltip, canvas } = this;
    outline.hidden = tooltip.hidden = !box;
    if (!box) return;
    const pixels = this.view.toPixels(box);
    outline.style.cssText =
      `left:${pixels.x}px; top:${pixels.y}px; width:${pixels.width}px; height:${pixels.height}px`;
    tooltip.textContent = describeBuffer(box.buffer);
    const fits = x + 14 + tooltip.offsetWidth < canvas.clientWidth;
    tooltip.style.left = `${fits ? x + 14 : Math.max(x - 14 - tooltip.offsetWidth, 0)}px`;
    tooltip.style.top = `${Math.min(y + 14, canvas.clientHeight - tooltip.offsetHeight)}px`;
  }

  #listen() {
    const { canvas } = this;
    const locate = (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const factor = Math.exp(clamp(event.deltaY || event.deltaX, -200, 200) / 400);
      this.view.zoom(...locate(event), factor, event.shiftKey ? 1 : factor);
      this.redraw();
    }, { passive: false });
    canvas.addEventListener("pointermove", (event) => {
      if (!(event.buttons & 1)) return this.#point(this.#findBox(...locate(event)), ...locate(event));
      this.view.pan(event.movementX, event.movementY);
      this.redraw();
    });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointerleave", () => this.#point(null));
    canvas.addEventListener("dblclick", () => this.reset());
    new ResizeObserver(() => {
      this.#point(null);
      if (this.pool) this.paint();
    }).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }
}
