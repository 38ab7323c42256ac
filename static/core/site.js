// Runs on every page: forms, menus, local times, and labels left unsent.
import { page } from "./api.js";
import "./double-press.js";
import "./forms.js";
import "./navigation.js";
import { flush } from "../labels/outbox.js";

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

if (page.store) flush();
