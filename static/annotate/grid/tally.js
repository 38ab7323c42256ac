// Progress through a feed whose length is only a guess, made afresh after every screen.
//
// The guess swings widely, since a few more errors on one screen can call for hundreds more looks.
// So the counts are of what is done, and each screen moves the bar by its share of the longest of
// the recent guesses. The bar never goes back, and a short-lived dip does not make it leap.

const RECENT_SCREENS = 8;

export const startTally = (goal) => ({ goal, looked: 0, corrected: 0, share: 0, ends: [] });

/** After a screen of `tiles`, of which some were `corrected`, with `left` thought to follow. */
export function tallied({ goal, looked, corrected: before, share, ends }, tiles, corrected, left) {
  ends = [...ends, looked + tiles + left].slice(-RECENT_SCREENS);
  // Only an empty feed is the end, so count on one more screen.
  const toGo = Math.max(...ends) - looked + tiles;
  share += ((1 - share) * tiles) / Math.max(toGo, 1);
  return { goal, looked: looked + tiles, corrected: before + corrected, share, ends };
}
