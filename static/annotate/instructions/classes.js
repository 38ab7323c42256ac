// The classes' colours come in a style sheet, which a change on this page outdates.
import { page } from "../../core/api.js";

document.addEventListener("done", () => {
  document.querySelector("link[href*='/classes.css']").href =
    `${page.url}/classes.css?${Date.now()}`;
});
