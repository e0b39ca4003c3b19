const section = document.querySelector("#animation");
const [button, slider, clock, choice, canvas, source] =
  ["button", "input", "output", "select", "canvas", "script"].map((tag) => section.querySelector(tag));
const { size, step_m, scenes } = JSON.parse(source.textContent);
const PLAY_MS = 12000;
const TRAIL_FRAMES = 15;
const GREY = "#8c8c8c";
[canvas.width, canvas.height] = size;
const pen = canvas.getContext("2d");
let lastTick = null;

// A value that never changes is stored once.
const at = (values, frame) => values[Math.min(Math.floor(frame), values.length - 1)];
const between = (values, frame) =>
  at(values, frame) + (frame % 1) * (at(values, frame + 1) - at(values, frame));
const place = (scene, node, frame) =>
  [between(scene.x[node], frame), size[1] - between(scene.y[node], frame)];

function line(points, color, width) {
  Object.assign(pen, { strokeStyle: color, lineWidth: width });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

function disc(x, y, radius, color) {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function label(text, x, y) {
  Object.assign(pen, { fillStyle: "#262626", font: "32px system-ui, sans-serif", textAlign: "center" });
  pen.fillText(text, x, y);
}

function drawTerminal(scene, node, frame, radius) {
  const here = place(scene, node, frame);
  const host = at(scene.serving[node], frame);
  const color = host < 0 ? GREY : scene.colors[host];
  if (host >= 0) line([here, place(scene, host, frame)], color + "70", radius / 4);
  disc(...here, radius, color);
}

function drawHost(scene, node, frame, radius, named) {
  const [x, y] = place(scene, node, frame);
  const color = at(scene.up[node], frame) ? scene.colors[node] : "#c8c8c8";
  const trail = Array.from({ length: TRAIL_FRAMES }, (_, back) =>
    place(scene, node, Math.max(0, Math.floor(frame) - back)));
  line([[x, y], ...trail], color, radius / 6);
  const corners = scene.kinds[node] === "uav"
    ? [[0, -1.1], [1, 0.7], [-1, 0.7], [0, -1.1]]
    : [[-0.8, -0.8], [0.8, -0.8], [0.8, 0.8], [-0.8, 0.8], [-0.8, -0.8]];
  line(corners.map(([dx, dy]) => [x + radius * dx, y + radius * dy]), "#262626", 5);
  pen.fillStyle = color;
  pen.fill();
  const battery = at(scene.battery[node], frame);
  if (battery >= 0) {
    const bar = (share) => [[x - radius, y + 1.3 * radius], [x + radius * (2 * share - 1), y + 1.3 * radius]];
    line(bar(1), "#d9d9d9", radius / 3);
    line(bar(battery / 100), battery < 20 ? "#d55e00" : "#029e73", radius / 3);
  }
  if (named) label(scene.names[node], x, y - 1.5 * radius);
}

function drawScaleBar() {
  const metres = 10 ** Math.floor(Math.log10((size[0] * step_m) / 3));
  const [right, y] = [90 + metres / step_m, size[1] - 30];
  line([[90, y], [right, y]], "#262626", 5);
  label(metres >= 1000 ? `${metres / 1000} km` : `${metres} m`, (90 + right) / 2, y - 14);
}

function draw() {
  const scene = scenes[choice.selectedIndex];
  slider.max = scene.times_s.length - 1;
  const frame = slider.valueAsNumber;
  const nodes = [...scene.names.keys()];
  const terminals = nodes.filter((node) => scene.kinds[node] === "terminal");
  const hosts = nodes.filter((node) => scene.kinds[node] !== "terminal");
  clock.value = `${between(scene.times_s, frame).toFixed(1)} s`;
  pen.clearRect(0, 0, ...size);
  for (const node of hosts.filter((node) => at(scene.up[node], frame))) {
    disc(...place(scene, node, frame), scene.ranges[node], scene.colors[node] + "18");
  }
  terminals.forEach((node) => drawTerminal(scene, node, frame, terminals.length > 100 ? 7 : 12));
  hosts.forEach((node) => drawHost(scene, node, frame, hosts.length > 20 ? 15 : 28, hosts.length <= 20));
  for (const node of nodes.filter((node) => !at(scene.up[node], frame))) {
    const [x, y] = place(scene, node, frame);
    for (const slope of [24, -24]) line([[x - 24, y - slope], [x + 24, y + slope]], "#c0392b", 6);
  }
  drawScaleBar();
}

function setPlaying(playing) {
  button.textContent = playing ? "Pause" : "Play";
  lastTick = playing ? performance.now() : null;
  if (playing) requestAnimationFrame(tick);
}

function tick() {
  if (lastTick === null) return;
  const now = performance.now();
  slider.valueAsNumber += ((now - lastTick) / PLAY_MS) * slider.max;
  lastTick = now;
  draw();
  if (slider.valueAsNumber < slider.max) requestAnimationFrame(tick);
  else setPlaying(false);
}

button.onclick = () => {
  if (slider.valueAsNumber >= slider.max) slider.value = 0;
  setPlaying(lastTick === null);
};
slider.oninput = choice.onchange = draw;
draw();
