// Menus close as people expect, and a narrow window shows the current page's tab.
const openMenus = () => [...document.querySelectorAll(".menu[open]")];

document.addEventListener("click", (event) => {
  for (const menu of openMenus()) menu.open = menu.contains(event.target);
});

// Captured, so that the same press does not also act on the page below the menu.
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Escape") return;
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary").focus();
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

const pages = document.querySelector(".top .pages");
const current = pages?.querySelector("[aria-current]");
if (current) pages.scrollLeft = current.offsetLeft + (current.offsetWidth - pages.offsetWidth) / 2;
