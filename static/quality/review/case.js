// One doubted sample, beside the labeled look-alikes of its class and of the rival one.
import { withCells } from "../../annotate/viewer/cells.js";
import { swatch } from "../../labels/class-picker.js";
import { byId, element } from "../../core/dom.js";

export const ofPredictions = byId("case").dataset.show === "prediction";

/** Start loading a flag's pictures. `ready` settles when its own can be painted, or never will. */
export function preload(flag) {
  flag.image = element("img", {
    src: flag.image_url,
    alt: "The sample under review",
    title: flag.name,
  });
  flag.ready = Promise.all([
    withCells(flag.image, flag.sample).then((shown) => (flag.shown = shown)),
    flag.image.decode().catch(() => (flag.broken = true)),
  ]);
  for (const alike of flag.look_alikes) {
    alike.image = element("img", {
      className: "thumbnail",
      src: `${alike.image_url}?size=256`,
      alt: "",
      title: alike.name,
    });
  }
}

export function showCase(flag, picker) {
  const named = (name) => [
    swatch(picker.classes.find((each) => each.name === name)),
    " ",
    element("strong", { className: "clip" }, name),
  ];
  const tiles = (wanted) =>
    flag.look_alikes
      .filter(wanted)
      .slice(0, 4)
      .map((alike) =>
        element(
          "li",
          {},
          alike.image,
          element("div", { className: "clip" }, ...named(alike.label)),
        ),
      );
  const key = (text) => element("kbd", {}, text);
  const disputed = flag.suggestion_id !== flag.label_id;

  flag.image.classList.toggle("coarse", flag.image.naturalWidth < 200);
  byId("picture").replaceChildren(
    flag.broken ? "This sample cannot be shown. Skip it for now." : flag.shown,
  );
  byId("claim").replaceChildren(ofPredictions ? "Predicted " : "Labeled ", ...named(flag.label));

  byId("keep").replaceChildren(key("Enter"), "Keep ", ...named(flag.label));
  byId("keep-title").textContent = `Nearest samples labeled ${flag.label}`;
  byId("keep-alike").replaceChildren(...tiles((alike) => alike.label === flag.label));

  byId("change").disabled = !disputed;
  byId("change").replaceChildren(
    ...(disputed
      ? [
          key(picker.byId(flag.suggestion_id)?.key ?? "Shift Enter"),
          "Change to ",
          ...named(flag.suggestion),
        ]
      : ["No other class is proposed"]),
  );
  byId("change-title").textContent =
    `Nearest samples labeled ${disputed ? flag.suggestion : "otherwise"}`;
  byId("change-alike").replaceChildren(
    ...tiles((alike) => (disputed ? alike.label === flag.suggestion : alike.label !== flag.label)),
  );
  picker.suggest(flag.suggestion_id);
}
