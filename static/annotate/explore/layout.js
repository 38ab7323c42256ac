// Have the pool laid out on a plane when it has outgrown its plot, and say how that goes.
import { page, request } from "../../core/api.js";
import { byId } from "../../core/dom.js";

const [status, bar, retry] = ["plot-status", "plot-progress", "plot-retry"].map(byId);
let timer;

const sayOfPlot = (message) => (status.textContent = message);

/** Calls `onLayout` with the newest layout's id, now and when one that is being made is ready. */
export async function watchLayout(onLayout, start = true) {
  clearTimeout(timer);
  Object.assign(retry, { hidden: true, onclick: () => watchLayout(onLayout) });
  if (byId("plot").hidden) return;
  try {
    let { id, outdated, job } = await request("GET", `${page.api}/layout`);
    if (id) onLayout(id);
    const active = () => ["queued", "running"].includes(job?.state);
    if (outdated && start && !active()) job = await request("POST", `${page.api}/layouts`);
    const [empty, working] = [!id && !outdated, outdated && active()];
    if (outdated && !working && job.state !== "done")
      throw new Error(job.error ?? "Making the plot was cancelled.");
    bar.hidden = !working;
    sayOfPlot(
      working
        ? "Placing look-alikes together…"
        : empty
          ? "The plot comes once there are samples."
          : "",
    );
    clearTimeout(timer);
    if (working || empty) timer = setTimeout(watchLayout, working ? 500 : 2000, onLayout, empty);
  } catch (error) {
    sayOfPlot(error.message);
    [bar.hidden, retry.hidden] = [true, false];
  }
}
