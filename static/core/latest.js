// A slow answer must never overwrite a newer one.

/** A function that runs `load`, and then `show` or `fail` unless it has been called again since. */
export function latest(load, show, fail) {
  let turn = 0;
  return async (...given) => {
    const mine = ++turn;
    await load(...given).then(
      (answer) => mine === turn && show(answer, ...given),
      (refusal) => mine === turn && fail(refusal),
    );
  };
}
