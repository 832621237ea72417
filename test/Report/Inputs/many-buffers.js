// Says what a large page shows. The times are for people: no test checks them.

function time(what, action) {
  const start = performance.now();
  for (let trip = 0; trip < 10; ++trip) action();
  say(`${what} takes ${((performance.now() - start) / 10).toFixed(1)} ms`);
}

say("boxes:", chart.pool.placedBoxes.length);
find("#search").value = "n";
showBuffers();
say(find("#buffers h2").textContent);
say("rows:", document.querySelectorAll("#buffers tr[tabindex]").length);
find("#search").value = "n59999";
showBuffers();
find("#buffers tr[tabindex]").click();
say("chosen:", find("#tooltip").textContent.split("\n")[0]);

find("#search").value = "";
showBuffers();
chart.reset();
// Reading a pixel makes the browser finish the frame.
time("a frame", () => (chart.paint(), chart.canvas.getContext("2d").getImageData(0, 0, 1, 1)));
time("a hover", () => chart.canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: 0 })));
time("a search", () => chart.pool.search("n123"));
