// A pool of the JSON report, prepared for drawing and searching.

function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let index = 0;
  for (; Math.abs(bytes) >= 1024; ++index) bytes /= 1024;
  return `${bytes.toFixed(index ? 2 : 0)} ${units[index]}`;
}

function formatBytes(bytes) {
  const about = Number.isSafeInteger(bytes) ? "" : "about ";
  return `${about}${bytes.toLocaleString("en-US")} bytes`;
}

function getShape(buffer) {
  return buffer.type.replace(/^memref<(.*)>$/s, "$1");
}

// The location, with only the last folder of its path.
function getSource(buffer) {
  return buffer.location.replace(/^.*\/(?=[^/]+\/[^/]+$)/s, "");
}

function getName(buffer) {
  if (buffer.role === "call") return `call to @${buffer.name}`;
  return buffer.name || buffer.first_user || "buffer";
}

class Pool {
  constructor(figures) {
    Object.assign(this, figures);
    this.limit = Math.min(this.capacity ?? Infinity, this.address_limit ?? Infinity);
    this.#numberColumns();
    this.#makeBoxes();
    this.liveAtPeak = [...new Set(this.boxes.filter((box) => box.atPeak).map((box) => box.buffer))];
  }

  // Steps at which nothing starts or ends take no room: a column is the time between two that do.
  #numberColumns() {
    const load = this.load.length > 1 ? this.load : [[0, 0], [1, 0]];
    this.steps = load.map(([step]) => step);
    this.liveBytes = Float64Array.from(load, ([, bytes]) => bytes);
    this.columnOf = new Map(this.steps.map((step, column) => [step, column]));
    this.columns = this.steps.length - 1;
    this.peakColumn = this.columnOf.get(this.busiest_step) ?? 0;
  }

  #getSpans(buffer) {
    if (buffer.role === "constant" || buffer.role === "appended") return [[0, this.columns]];
    return buffer.live.map((stretch) => stretch.map((step) => this.columnOf.get(step)));
  }

  #makeBoxes() {
    this.boxes = [];
    this.top = Math.max(this.peak + this.appended, this.live_bound, 1);
    for (const buffer of this.buffers) {
      for (const [left, right] of this.#getSpans(buffer)) {
        const atPeak = left <= this.peakColumn && this.peakColumn < right;
        const low = buffer.offset;
        this.boxes.push({ buffer, left, right, low, high: low + buffer.reserved, atPeak });
      }
    }
    this.placedBoxes = this.boxes.filter((box) => box.low !== null);
  }

  // The name of a colour in the style sheet.
  getColor(box) {
    if (box.high > this.limit) return "over";
    if (!box.buffer.live.length) return "storage";
    if (box.atPeak) return "peak";
    return box.buffer.role === "call" ? "call" : "buffer";
  }

  // The buffers that have every word of the query somewhere.
  search(query) {
    this.index ??= this.buffers.map((buffer) =>
      [getName(buffer), buffer.first_user, buffer.type, buffer.location, buffer.size,
       buffer.reserved, formatSize(buffer.size)].join(" ").toLowerCase());
    const words = query.toLowerCase().split(/\s+/);
    return this.buffers.filter((_, at) => words.every((word) => this.index[at].includes(word)));
  }
}

function describeBuffer(buffer) {
  const end = buffer.offset + buffer.reserved;
  const steps = buffer.live.slice(0, 4).map(([begin, stop]) => `[${begin}, ${stop})`);
  return [
    getName(buffer),
    buffer.type,
    `${formatSize(buffer.size)}: ${formatBytes(buffer.size)}, ${formatBytes(buffer.reserved)} reserved`,
    buffer.offset === null ? "not placed" : `offsets [${buffer.offset}, ${end})`,
    steps.length ? `steps ${steps.join(" ")}${buffer.live.length > 4 ? " …" : ""}` : buffer.role,
    buffer.name && buffer.first_user && `first used by ${buffer.first_user}`,
    buffer.location,
  ].filter(Boolean).join("\n");
}
