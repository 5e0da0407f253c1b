// Plays each canvas from the JSON that follows it. Positions arrive in centimetres.
const AXES = ["x, right (m)", "y, forward (m)", "z, up (m)"];

function drawPanel(pen, clip, frame, panel, left, width, height) {
  const [across, up] = panel.axes;
  const span = axis => clip.high[axis] - clip.low[axis];
  const scale = Math.min((width - 55) / span(across), (height - 62) / span(up));
  const x = metres => left + 45 + (metres - clip.low[across]) * scale;
  const y = metres => 24 + (clip.high[up] - metres) * scale;
  const [x0, x1, y0, y1] = [x(clip.low[across]), x(clip.high[across]), y(clip.high[up]), y(clip.low[up])];
  const line = (a, b, c, d) => { pen.beginPath(); pen.moveTo(a, b); pen.lineTo(c, d); pen.stroke(); };
  const step = Math.ceil(22 / scale);
  const ticks = function* (axis) {
    for (let m = Math.ceil(clip.low[axis] / step) * step; m <= clip.high[axis]; m += step) yield m;
  };

  Object.assign(pen, {font: "12px sans-serif", fillStyle: "#1c2430", strokeStyle: "#e3e7ec", lineWidth: 1});
  pen.textAlign = "left";
  pen.fillText(panel.title + (clip.labels && !left ? `: ${clip.labels[frame]}` : ""), x0, 15);
  pen.textAlign = "center";
  for (const m of ticks(across)) { line(x(m), y0, x(m), y1); pen.fillText(m, x(m), y1 + 14); }
  for (const m of ticks(up)) { line(x0, y(m), x1, y(m)); pen.fillText(m, x0 - 11, y(m) + 4); }
  pen.fillText(AXES[across], (x0 + x1) / 2, y1 + 30);
  pen.save();
  pen.translate(x0 - 26, (y0 + y1) / 2);
  pen.rotate(-Math.PI / 2);
  pen.fillText(AXES[up], 0, 0);
  pen.restore();
  pen.fillRect(x(clip.radar[across] / 100) - 4, y(clip.radar[up] / 100) - 4, 8, 8);
  pen.strokeRect(x0, y0, x1 - x0, y1 - y0);

  pen.fillStyle = "#d9c7a888";
  for (const outline of clip.furniture[across]) {
    pen.beginPath();
    for (const [a, b] of outline) pen.lineTo(x(a / 100), y(b / 100));
    pen.fill();
  }

  const place = point => [x(point[across] / 100), y(point[up] / 100)];
  Object.assign(pen, {strokeStyle: panel.points ? "#c3c9d1" : "#1c2430", lineWidth: 2});
  for (const person of clip.joints?.[frame] ?? [])
    for (const [a, b] of clip.bones) line(...place(person[a]), ...place(person[b]));
  if (!panel.points) return;
  for (const point of clip.points.slice(clip.offsets[frame], clip.offsets[frame + 1])) {
    const [px, py] = place(point);
    if (px < x0 || px > x1 || py < y0 || py > y1) continue;
    pen.fillStyle = point[3] < 0 ? "#0072b2" : point[3] > 0 ? "#d7301f" : "#6b7480";
    pen.beginPath();
    pen.arc(px, py, 2.5, 0, 2 * Math.PI);
    pen.fill();
  }
}

for (const canvas of document.querySelectorAll("canvas")) {
  const clip = JSON.parse(canvas.nextElementSibling.textContent);
  const panels = [
    clip.joints && {title: "Skeleton from the side", axes: [1, 2]},
    clip.points && {title: "Points from the side", axes: [1, 2], points: true},
    {title: "From above", axes: [0, 1], points: Boolean(clip.points)},
  ].filter(Boolean);
  const pen = canvas.getContext("2d"), width = canvas.width / (panels.length - 0.25);
  const play = milliseconds => {
    const frame = Math.floor(Math.max(0, milliseconds) / 1000 * clip.rate) % clip.frames;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    panels.forEach((panel, index) =>
      drawPanel(pen, clip, frame, panel, index * width, Math.min(width, canvas.width - index * width), canvas.height));
    requestAnimationFrame(play);
  };
  play(0);
}
