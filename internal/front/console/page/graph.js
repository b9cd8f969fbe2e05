const { scrolling, svg } = await import(new URL("?dom", import.meta.url));

const [request, reply] = [0, 1];
const letter = 7.3, line = 17, padding = 10, gap = 40, longest = 38;

// short keeps both ends, since two calls to one host differ only in the last.
const short = (call) => (call.length > longest ? `${call.slice(0, longest / 2 - 1)}…${call.slice(-longest / 2)}` : call);

// place puts each step one column after the last that it waits for.
function place({ steps, edges }) {
  const boxes = steps.map((step) => {
    const lines = [step.name, ...(step.calls ?? []).map(short)];
    const width = Math.max(...lines.map((text) => text.length)) * letter + 2 * padding;
    return { step, lines, width, height: lines.length * line + padding, column: 0 };
  });
  for (let moved = true; moved; ) {
    moved = false;
    for (const { from, to } of edges) {
      if (boxes[to].column > boxes[from].column) continue;
      boxes[to].column = boxes[from].column + 1;
      moved = true;
    }
  }
  const columns = [];
  for (const box of boxes) (columns[box.column] ??= []).push(box);
  const heightOf = (column) => column.reduce((sum, box) => sum + box.height + padding, -padding);
  const height = Math.max(...columns.map(heightOf));
  let x = 1;
  for (const column of columns) {
    let y = 1 + (height - heightOf(column)) / 2;
    const width = Math.max(...column.map((box) => box.width));
    for (const box of column) {
      Object.assign(box, { x, y, width });
      y += box.height + padding;
    }
    x += width + gap;
  }
  return { boxes, width: x - gap + 1, height: height + 2 };
}

// An edge that skips a column goes beneath everything, so that it crosses no box.
function route(from, to, floor) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + from.height / 2, to.x - 7, to.y + to.height / 2];
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2},${ya} ${(xa + xb) / 2},${yb} ${xb},${yb}`;
  if (to.column === from.column + 1) return `M${x1},${y1} ${bend(x1, y1, x2, y2)}`;
  return `M${x1},${y1} ${bend(x1, y1, x1 + gap - 7, floor)} H${x2 - gap + 14} ${bend(x2 - gap + 14, floor, x2, y2)}`;
}

function asButton(click) {
  const keydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    click();
  };
  return { tabindex: 0, role: "button", click, keydown };
}

// drawGraph calls choose with the name of a step's span.
export function drawGraph(graph, choose) {
  const { boxes, width, height } = place(graph);
  const floor = height + padding;
  const words = graph.edges.map(({ from, to }) => `${graph.steps[from].name} before ${graph.steps[to].name}`).join("; ");
  const picture = svg("svg", { class: "graph", viewBox: `0 0 ${width} ${floor + 2}`, role: "group", "aria-label": words },
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      svg("path", { d: "M0,0 8,4 0,8z" })),
    graph.edges.map(({ from, to }) => svg("path", { class: "edge", d: route(boxes[from], boxes[to], floor), "marker-end": "url(#arrow)" })),
    boxes.map(({ step, lines, x, y, width, height }, i) => {
      const chosen = step.span && asButton(() => choose(step.span));
      return svg("g", { class: "step", ...chosen },
        svg("title", {}, [step.name, ...(step.calls ?? [])].join("\n")),
        svg("rect", { x, y, width, height, rx: i === request || i === reply ? height / 2 : 5 }),
        lines.map((text, n) => svg("text", { class: n ? "call" : "name", x: x + padding, y: y + (n + 1) * line }, text)));
    }));
  // It shrinks to fit, but only so far as it can be read.
  Object.assign(picture.style, { maxWidth: `${width}px`, minWidth: `${width * 0.75}px` });
  return scrolling("Task graph", picture);
}
