// The server must cut off a form that is too large, and cannot then give its other answers back.
// So files that would make it too large are dropped as they are chosen.

document.addEventListener("change", ({ target }) => {
  const warning = target.type === "file" && document.getElementById(`${target.id}-too-large`);
  if (!warning) return;
  const inputs = [...target.form.querySelectorAll("input[type=file]")];
  const bytes = inputs.flatMap((input) => [...input.files]).reduce((sum, { size }) => sum + size, 0);
  const isTooLarge = bytes > Number(warning.dataset.mostBytes);
  warning.textContent = isTooLarge ? warning.dataset.words : "";
  if (isTooLarge) target.value = "";
});
