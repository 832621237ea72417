// Fills the page from the JSON report. The user's names only ever become text nodes.

const MOST_ROWS = 500;
const plan = JSON.parse(document.getElementById("plan").textContent);
const find = (selector) => document.querySelector(selector);
const chart = new Chart(find("#chart"));

function append(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// Each column is a heading, a function from a row to its text, and perhaps a class.
function showTable(section, columns, rows, onChoose) {
  const holder = section.querySelector(".table");
  holder.replaceChildren();
  if (!rows.length) return;
  section.hidden = false;
  const used = columns.filter(([, getText]) => rows.some((row) => getText(row) !== ""));
  const table = append(holder, "table");
  const headings = append(table, "tr");
  for (const [heading, , className] of used) append(headings, "th", heading, className);
  for (const row of rows.slice(0, onChoose ? MOST_ROWS : Infinity)) {
    const line = append(table, "tr");
    for (const [, getText, className] of used) append(line, "td", getText(row), className);
    if (!onChoose) continue;
    line.tabIndex = 0;
    line.onclick = () => onChoose(row);
    line.onkeydown = (event) => event.key === "Enter" && onChoose(row);
  }
}

function describeExcess() {
  const { padding_bytes, hole_bytes, reserved_range_bytes } = plan.excess;
  const parts = [[padding_bytes, "of padding"], [hole_bytes, "of holes"], [reserved_range_bytes, "reserved earlier"]]
    .filter(([bytes]) => bytes).map(([bytes, what]) => `${formatSize(bytes)} ${what}`);
  if (plan.optimal) parts.unshift("optimal");
  if (plan.unplanned.length) parts.push(`leaves out ${plan.unplanned.length} unplanned`);
  return parts.join(", ") || "the high-water mark";
}

function showFigures() {
  const figures = [
    ["Workspace", plan.workspace_bytes, describeExcess()],
    ["Live bound", plan.live_bound_bytes, "the most bytes live at once"],
    ["Weights", plan.weights_bytes, "stored with the model"],
    ["State", plan.state_bytes || undefined, "kept from run to run"],
    ["Stack", plan.stack_bytes, "the most that a run uses"],
    ["Code", plan.code_bytes, "the object's instructions"],
    ["Transferred", plan.transferred_bytes, `in one run; no plan moves under ${formatSize(plan.least_transferred_bytes ?? 0)}`],
    ["Appended", plan.appended_bytes, "added by code generation"],
    ["Reserved", plan.reserved_bytes, "asked of the device"],
  ];
  for (const [name, bytes, meaning] of figures.filter((figure) => figure[1] !== undefined)) {
    const card = append(find("#figures"), "div");
    append(card, "dt", name);
    append(card, "dd", formatSize(bytes), "value").title = formatBytes(bytes);
    append(card, "dd", meaning);
  }
}

function showLegend(pool) {
  const legend = find("#legend");
  legend.replaceChildren();
  const add = (text, color, style) => {
    const item = append(legend, "li");
    append(item, "i", "", style).style.color = `var(--${color})`;
    item.append(text);
  };
  const names = { buffer: "buffer", peak: "live at the peak", call: "a call's buffers",
                  storage: "constant or appended", over: "past a limit" };
  for (const color in names) if (chart.layers.has(color)) add(names[color], color);
  add("live bytes", "curve", "solid");
  for (const { name, bytes, color, style } of getLevels(pool)) {
    const where = bytes > chart.view.ceiling ? " (above the picture)" : "";
    add(`${name} ${formatSize(bytes)}${where}`, color, style);
  }
}

function showBuffers() {
  const query = find("#search").value.trim();
  const buffers = query ? chart.pool.search(query) : chart.pool.liveAtPeak;
  chart.highlight(query ? buffers : null);
  const cut = buffers.length > MOST_ROWS ? `; the largest ${MOST_ROWS} are listed` : "";
  const what = query ? "Matching the search" : "Live at the peak";
  find("#buffers h2").textContent = `${what}: ${buffers.length} of ${chart.pool.buffers.length} buffers${cut}`;
  showTable(find("#buffers"), [
    ["name", getName],
    ["shape", getShape],
    ["size", (buffer) => formatSize(buffer.size), "number"],
    ["reserved", (buffer) => formatSize(buffer.reserved), "number"],
    ["offset", (buffer) => buffer.offset ?? "not placed", "number"],
    ["source", getSource],
  ], [...buffers].sort((a, b) => b.reserved - a.reserved), (buffer) => {
    chart.focus(buffer);
    find("#picture").scrollIntoView({ block: "nearest" });
  });
}

function showPool() {
  const pool = new Pool(plan.pools[find("#pool").selectedIndex]);
  chart.setPool(pool);
  showLegend(pool);
  showBuffers();
}

function showPools() {
  for (const pool of plan.pools) {
    const name = pool.function ? `@${pool.name} of @${pool.function}` : pool.name;
    append(find("#pool"), "option", `${name}: ${formatSize(pool.peak + pool.appended)}`);
  }
  // Start where the trouble is.
  const overflows = (pool) => [pool.capacity, pool.address_limit]
    .some((limit) => limit !== null && pool.peak + pool.appended > limit);
  find("#pool").selectedIndex = Math.max(plan.pools.findIndex(overflows), 0);
  find("#pool").onchange = showPool;
  find("#search").oninput = showBuffers;
  find("#zoom-in").onclick = () => chart.zoom(1 / 2);
  find("#zoom-out").onclick = () => chart.zoom(2);
  find("#zoom-reset").onclick = () => chart.reset();
  showPool();
}

// The columns are whatever any kernel reports.
function showKernels(kernels) {
  const keys = new Set(kernels.flatMap(Object.keys));
  keys.delete("placements");
  const columns = [...keys].map((key) => [
    key.replaceAll("_", " "),
    ({ [key]: value }) => (key.includes("bytes") && value >= 0 ? formatSize(value) : value ?? ""),
    kernels.some((kernel) => typeof kernel[key] === "number") ? "number" : "",
  ]);
  columns.push(["operands", (kernel) => kernel.placements
    .map(({ operand, memory, reason }) => `${operand} in ${memory}: ${reason}`).join("\n")]);
  showTable(find("#kernels"), columns, kernels);
}

// Shows a section, and gives a function that adds a shape to its picture.
function openPlot(section, title) {
  const plot = section.querySelector("svg");
  section.hidden = false;
  section.querySelector("h2").textContent = title;
  return (tag, attributes, text = "") => {
    const shape = plot.appendChild(document.createElementNS(plot.namespaceURI, tag));
    for (const name in attributes) shape.setAttribute(name, attributes[name]);
    shape.textContent = text;
  };
}

// In each step, transfers start first and ops end last. Where the bars overlap, both run.
function showTimeline() {
  const cycles = plan.estimated_cycles;
  const draw = openPlot(find("#timeline"), `About ${cycles.toLocaleString("en-US")} cycles`);
  const scale = 570 / (cycles || 1);
  draw("text", { x: 0, y: 24 }, "compute");
  draw("text", { x: 0, y: 54 }, "transfers");
  let x = 65;
  for (const [working, moving, both] of plan.timeline) {
    draw("rect", { x: x + (both - working) * scale, y: 8, width: working * scale, height: 24, class: "compute" });
    draw("rect", { x, y: 38, width: moving * scale, height: 24, class: "transfer" });
    x += both * scale;
  }
}

// Bytes against something else, which rises along the curve. A last point may stand apart.
function showCurve(section, title, curve, scale, formatX, apart = []) {
  const draw = openPlot(section, title);
  const points = [...curve, ...apart];
  const spread = (axis, from, to) => {
    const values = points.map((point) => scale(point[axis]));
    const low = Math.min(...values), high = Math.max(...values);
    return values.map((value) => from + (to - from) * (value - low) / (high - low || 1));
  };
  const xs = spread(0, 40, 600), ys = spread(1, 190, 25);
  draw("polyline", { points: curve.map((_, index) => `${xs[index]},${ys[index]}`).join(" ") });
  points.forEach(([x, bytes], index) => {
    const isApart = index >= curve.length;
    draw("circle", { cx: xs[index], cy: ys[index], r: isApart ? 5 : 2.5 });
    if (!isApart && (curve.length - 1 - index) % 3) return;
    draw("text", { x: xs[index], y: ys[index] - 9, "text-anchor": "middle" },
         isApart ? "this plan" : formatSize(bytes));
    if (!isApart) draw("text", { x: xs[index], y: 212, "text-anchor": "middle" }, formatX(x));
  });
}

function showCurves() {
  if (plan.scaling)
    showCurve(find("#scaling"), `The workspace by size: about ${plan.scaling.formula} bytes`,
              plan.scaling.curve, (value) => Math.log2(value + 1), (size) => size.toLocaleString("en-US"));
  if (plan.recompute_curve)
    showCurve(find("#recompute"), "Live bytes by extra multiply-adds", plan.recompute_curve, (value) => value,
              (work) => `${(100 * work / (plan.multiply_adds || 1)).toFixed(1)}%`,
              [[plan.extra_multiply_adds, plan.workspace_bytes]]);
}

function formatCost(count) {
  return count > 0 ? count.toLocaleString("en-US") : "";
}

function showPlan() {
  if (plan.entry) {
    document.title = find("#title").textContent = `Memory plan of @${plan.entry}`;
    find("#subtitle").textContent = `for ${plan.target}`;
  }
  find("#errors").hidden = !plan.errors.length;
  for (const error of plan.errors) append(find("#errors"), "pre", error);
  showFigures();
  find("#picture").hidden = find("#buffers").hidden = !plan.pools.length;
  if (plan.pools.length) showPools();
  showTable(find("#savings"), [
    ["technique", (saving) => saving.technique],
    ["saved", (saving) => formatSize(saving.bytes), "number"],
    ["more multiply-adds", (saving) => formatCost(saving.extra_multiply_adds), "number"],
    ["more operations", (saving) => formatCost(saving.extra_operations), "number"],
  ], plan.savings?.filter((saving) => saving.bytes) ?? []);
  showCurves();
  if (plan.timeline) showTimeline();
  showTable(find("#groups"), [
    ["group", (group) => group.id, "number"],
    ["ops", (group) => group.ops, "number"],
    ["tile", (group) => group.tile, "number"],
    ["trips", (group) => group.trips, "number"],
    ["rows carried over", (group) => formatSize(group.carried_bytes), "number"],
    ["transferred", (group) => (group.transferred_bytes ? formatSize(group.transferred_bytes) : ""), "number"],
    ["ends at", getSource],
  ], plan.groups ?? []);
  showTable(find("#unplanned"), [
    ["shape", getShape],
    ["source", getSource],
    ["reason", (buffer) => buffer.reason, "prose"],
  ], plan.unplanned ?? []);
  showKernels(plan.kernels ?? []);
}

showPlan();
