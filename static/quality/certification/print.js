// The report's print button. It waits for the pictures, which would otherwise print as gaps.
document.addEventListener("click", async ({ target }) => {
  if (target.id !== "print") return;
  target.disabled = true;
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  target.disabled = false;
  print();
});
