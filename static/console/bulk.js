// Keeps the count and the total of the ticked rows on the button that would approve them.

const boxes = [...document.querySelectorAll("#rows input[name=row]")];
const approve = document.getElementById("approve");
const untick = document.getElementById("untick");
const status = document.getElementById("ticked");
const words = approve.dataset;
const withNoneTicked = approve.textContent;

function filled(template, values) {
  return template.replace(/\{(\w+)\}/g, (place, name) => values[name] ?? place);
}

// In whole numbers of the smallest unit, so that no cent is lost.
function written(minorUnits) {
  const places = Number(words.places);
  const digits = String(minorUnits).replace("-", "").padStart(places + 1, "0");
  const point = digits.length - places;
  const whole = digits.slice(0, point).replace(/\B(?=(\d{3})+$)/g, words.separator);
  return (minorUnits < 0n ? "-" : "") + whole + (places ? words.mark + digits.slice(point) : "");
}

function label(ticked) {
  if (!ticked.length) return withNoneTicked;
  const runs = filled(ticked.length === 1 ? words.one : words.many, { count: ticked.length });
  if (!ticked.every((box) => box.dataset.amount)) return runs;
  const total = ticked.reduce((sum, box) => sum + BigInt(box.dataset.amount), 0n);
  return filled(words.withTotal, { approve: runs, total: written(total) });
}

function update() {
  const ticked = boxes.filter((box) => box.checked);
  approve.textContent = label(ticked);
  untick.hidden = false;
  return ticked.length;
}

function tick(chosen, checked) {
  for (const box of chosen) box.checked = checked;
  status.textContent = filled(status.dataset.words, { count: update() });
}

document.getElementById("tick")?.addEventListener("click", (event) => {
  event.preventDefault();
  tick(boxes.filter((box) => "usual" in box.dataset), true);
});
document.getElementById("stay").addEventListener("click", (event) => event.preventDefault());
untick.addEventListener("click", () => tick(boxes, false));
document.getElementById("rows").addEventListener("change", update);
addEventListener("pageshow", update);
update();
