// Keyboard shortcuts. Single keys only move the focus: none of them decides anything.

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  "/": () => document.querySelector("input[type=search]")?.focus(),
  "?": () => document.getElementById("shortcuts")?.showModal(),
};

function move(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

function send(form) {
  const button = form?.querySelector("button:not([name])");
  if (button && !button.disabled) form.requestSubmit(button);
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input, textarea, select");
  const isModified = event.ctrlKey || event.metaKey;
  if (field && isModified && event.key === "Enter") {
    event.preventDefault();
    send(field.form);
  } else if (!field && !isModified && !event.altKey && Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
});
