// Does what a person would, by events, and says what they would see.

const { canvas, view, pool } = chart;
const textOf = (selector) => find(selector).innerText.replace(/\s+/g, " ");
const centreOf = (box) => [view.toX((box.left + box.right) / 2), view.toY((box.low + box.high) / 2)];

function send(Event, type, [x, y], details = {}) {
  const { left, top } = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new Event(type, { clientX: left + x, clientY: top + y, ...details }));
}

// The style sheet's name for what is painted near a box's lower left corner.
function colorOf(box) {
  chart.paint();
  const [x, y] = [view.toX(box.left) + 6, view.toY(box.low) - 6];
  const [r, g, b, alpha] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
  const hex = "#" + [r, g, b].map((part) => part.toString(16).padStart(2, "0")).join("");
  const style = getComputedStyle(canvas);
  const isPainted = (name) => style.getPropertyValue(`--${name}`) === hex;
  return alpha < 255 ? "dimmed" : ["buffer", "peak", "over", "match"].find(isPainted);
}

function search(query) {
  find("#search").value = query;
  find("#search").dispatchEvent(new Event("input"));
  say("search:", textOf("#buffers h2"));
}

say("title:", document.title);
say("injected elements:", document.querySelectorAll("img, b").length);
for (const part of ["errors", "figures", "legend", "buffers h2", "unplanned"]) {
  say(`${part}:`, find(`#${part}`).hidden ? "hidden" : textOf(`#${part}`));
}
const boxes = pool.placedBoxes.slice(0, 3);
say("colours:", ...boxes.map(colorOf));

for (const box of boxes) {
  send(PointerEvent, "pointermove", centreOf(box));
  say("hover:", textOf("#tooltip"));
}
send(PointerEvent, "pointerleave", [0, 0]);
say("tooltip hidden:", find("#tooltip").hidden);

search("chain.mlir:10: 100xF32");
say("colours:", ...boxes.map(colorOf));
search("");

const share = () => ((view.high - view.low) / view.ceiling).toFixed(2);
send(WheelEvent, "wheel", centreOf(boxes[0]), { deltaY: -200 });
say("zoomed to", share());
find("#zoom-reset").click();
say("reset to", share());
find("#buffers tr[tabindex]").click();
say("chosen:", textOf("#tooltip"));
