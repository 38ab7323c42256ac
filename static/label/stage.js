// The image on screen: loading ahead, showing, and zoom.

const stage = document.getElementById("stage");
const frame = document.getElementById("frame");
const ZOOMS = [1, 2.5, 6];
let zoom = 0;

/** Fetch and decode a sample's image. Afterwards it has `image`, or a `fault` to show instead. */
export async function loadImage(sample) {
  const image = Object.assign(new Image(), { src: sample.image_url, alt: "The sample to label", draggable: false });
  try {
    await image.decode();
    Object.assign(sample, { image, fault: null });
  } catch {
    const response = await fetch(sample.image_url); // throws while the server is away
    if (response.status !== 409 && response.status !== 404) throw new Error("try again later");
    sample.fault = (await response.json()).detail;
  }
}

/** Show a loaded sample, or with none, clear the stage. */
export function showImage(sample) {
  setZoom(0);
  frame.replaceChildren(sample?.image ?? "");
  // Enlarged tiles keep their pixels sharp; photographs stay smooth.
  sample?.image?.classList.toggle("coarse", sample.image.naturalWidth <= 256);
}

export function cycleZoom() {
  setZoom((zoom + 1) % ZOOMS.length);
  const image = frame.querySelector("img");
  if (zoom && image && Math.max(image.naturalWidth, image.naturalHeight) === 1280) {
    const full = new URL(image.src);
    full.searchParams.set("size", 8192);
    image.src = full; // the browser keeps the smaller one up until this has loaded
  }
}

function setZoom(level) {
  zoom = level;
  frame.style.scale = ZOOMS[level];
  if (!level) frame.style.transformOrigin = "";
}

function follow(event) {
  const box = stage.getBoundingClientRect();
  if (zoom) frame.style.transformOrigin = `${event.clientX - box.left}px ${event.clientY - box.top}px`;
}

stage.addEventListener("pointermove", follow);
frame.addEventListener("click", (event) => {
  cycleZoom();
  follow(event);
});
