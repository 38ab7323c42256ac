// On every page, a double click on a button and a held Enter each act once.

const DOUBLE_CLICK_MS = 500;
// The last click that went through. On a new page, it may have been the one that led here.
let last = { onButton: true, at: 0 };

// The first click may have changed what lies under the pointer, so the second reaches nothing.
addEventListener(
  "click",
  (event) => {
    // Past the second, clicks that keep coming are meant.
    const repeats =
      event.detail === 2 || (event.detail > 2 && event.timeStamp - last.at < DOUBLE_CLICK_MS);
    if (repeats && last.onButton) {
      event.preventDefault();
      event.stopPropagation();
      // Or Enter would press the button, and no longer be the page's key.
      event.target.closest("button, input")?.blur();
    } else if (event.detail) {
      last = {
        onButton: Boolean(
          event.target.closest("button:not(#undo, #zoom, [data-repeats]), .sample"),
        ),
        at: event.timeStamp,
      };
    }
  },
  { capture: true },
);

addEventListener(
  "keydown",
  (event) => {
    if (
      event.repeat &&
      event.key === "Enter" &&
      event.target.closest("a, button, summary, input, select")
    )
      event.preventDefault();
  },
  { capture: true },
);
