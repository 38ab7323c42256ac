// Which key presses a page's shortcuts must leave alone.

/** True for a key meant for a field, a dialog or a focused button. Held down, it presses that once. */
export function isForAControl(event) {
  if (event.target.closest("input, select, textarea") || document.querySelector("dialog[open]")) return true;
  const presses = Boolean(event.target.closest("a, button, summary")) && ["Enter", " "].includes(event.key);
  if (presses && event.repeat) event.preventDefault();
  return presses;
}
