// Keyboard shortcuts. Single keys only move the focus: none of them decides anything.

const SETTING = "single-keys";
const TYPED_IN = "input:not([type=checkbox], [type=radio]), textarea, select";
const list = document.getElementById("shortcuts");
const usesSingleKeys = document.getElementById(SETTING);

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  d: () => document.getElementById("decide")?.focus(),
  "/": () => (search("main") ?? search("body"))?.focus(),
  "?": () => list?.showModal(),
};

function search(within) {
  return document.querySelector(`${within} input[type=search]`);
}

function move(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

// The button that Ctrl+Enter presses from here, if any.
function sender(place) {
  if (place.matches("[data-approves]")) return place;
  if (place.id === "decide") return place.querySelector("[data-approves]");
  if (!place.matches("input, textarea, select")) return null;
  const own = place.closest("[data-sends]")?.querySelector("button");
  return own ?? place.form?.querySelector("button:not([name], [type=button])");
}

document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.metaKey;
  const button = event.key === "Enter" ? sender(event.target) : null;
  if (button && isModified) {
    event.preventDefault();
    if (!event.repeat && !button.disabled) button.form.requestSubmit(button);
  } else if (button === event.target && event.repeat) {
    event.preventDefault(); // A key that is still held was pressed for something else.
  } else if (!isModified && !event.altKey && Object.hasOwn(SHORTCUTS, event.key)) {
    if (event.target.closest(TYPED_IN) || !usesSingleKeys?.checked || list.open) return;
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
});

// Speech input types letters, so single keys can be switched off (WCAG 2.1.4).
if (list) {
  const opener = document.getElementById("open-shortcuts");
  opener.hidden = false;
  opener.addEventListener("click", () => list.showModal());
  usesSingleKeys.checked = localStorage.getItem(SETTING) !== "off";
  usesSingleKeys.addEventListener("change", () => {
    localStorage.setItem(SETTING, usesSingleKeys.checked ? "on" : "off");
  });
}
