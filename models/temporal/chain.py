"""A recording as a hidden Markov chain, smoothed by forward-backward (Rabiner 1989).

Over a gap of t seconds a stretch goes on with probability exp(−t / lifetime). Otherwise the class
is drawn afresh from the recording's own mix. The lifetime is the one under which the frames'
probabilities are likeliest, so it needs no true labels, and unrelated frames are left as they are.
"""

import numpy as np
from numpy.typing import NDArray

from terralabel.models.arrays import Floats, Integers
from terralabel.models.jit import compiled

# The lifetimes to try, in usual gaps between frames.
LIFETIMES = 2.0 ** np.arange(-2, 9)
# The log-likelihood by which a chain must beat frames in no order.
LEAST_EVIDENCE = 3.0
# The part of the mix that is even, so that a recording of one class is smoothed too.
EVEN_SHARE = 0.2
# Neighbours change a frame's odds at most this many times, so one that is 98% sure keeps its class.
MOST_SWAY = 49.0
# Two frames in a row that are each this sure of a class are a stretch, and keep it.
SURE = 0.85


def smoothed(probabilities: Floats, seconds: Floats) -> Floats:
    """The (frames, classes) probabilities of one recording, whose `seconds` rise."""
    if min(probabilities.shape) < 2:
        return probabilities
    own = probabilities.astype(float).clip(1e-6)
    mix = (1 - EVEN_SHARE) * own.mean(axis=0) + EVEN_SHARE / own.shape[1]
    evidence = own / mix
    if (stay := _likeliest_stay(evidence, np.diff(seconds).astype(float), mix)) is None:
        return probabilities
    before = _forward(evidence, stay, mix)[0]
    after = _forward(evidence[::-1].copy(), stay[::-1].copy(), mix)[0][::-1]
    sway = before * after / mix**2
    sway = (sway / sway.max(axis=1, keepdims=True)).clip(1 / MOST_SWAY)

    guesses, winners = own.argmax(axis=1), (own * sway).argmax(axis=1)
    # A neighbour that shows the same ground again makes the same mistakes, so it has less say.
    sway **= 1 - _redundancy(own, winners)
    sway[_in_sure_stretch(own) & (winners != guesses)] = 1
    informed = own * sway / (own * sway).sum(axis=1, keepdims=True)
    return _no_surer_than_earned(own, informed).astype(probabilities.dtype)


def _no_surer_than_earned(own: Floats, informed: Floats) -> Floats:
    """Accuracy can rise only where a class was changed, so mean confidence may rise no further."""
    guesses, best = own.argmax(axis=1), informed.max(axis=1)
    earned = (best - informed[np.arange(len(own)), guesses]).sum()
    rise = best - own.max(axis=1)
    is_confirmed = (informed.argmax(axis=1) == guesses) & (rise > 0)
    share = (earned - rise[~is_confirmed].sum()) / (rise[is_confirmed].sum() + 1e-12)
    held_back = (1 - np.clip(share, 0, 1)) * is_confirmed[:, None]
    answers: Floats = informed + held_back * (own - informed)
    return answers


def _likeliest_stay(evidence: Floats, gaps: Floats, mix: Floats) -> Floats | None:
    """For each gap, the probability that the stretch goes on. None if order says nothing."""
    usual = max(float(np.median(gaps)), 1e-6)
    stays = [np.zeros(len(gaps)), *(np.exp(-gaps / (usual * each)) for each in LIFETIMES)]
    likelihoods = np.array([_forward(evidence, stay, mix)[1] for stay in stays])
    likelihoods[0] += LEAST_EVIDENCE
    return stays[best] if (best := int(likelihoods.argmax())) else None


@compiled()
def _forward(evidence: Floats, stay: Floats, mix: Floats) -> tuple[Floats, float]:
    """What the earlier frames say of each frame's class, and the log-likelihood of all."""
    frames, classes = evidence.shape
    expected, likelihood = np.empty((frames, classes)), 0.0
    expected[0] = mix
    for frame in range(frames):
        total = 0.0
        for c in range(classes):
            total += expected[frame, c] * evidence[frame, c]
        likelihood += np.log(total)
        for c in range(classes if frame + 1 < frames else 0):
            belief = expected[frame, c] * evidence[frame, c] / total
            expected[frame + 1, c] = stay[frame] * belief + (1 - stay[frame]) * mix[c]
    return expected, likelihood


def _redundancy(own: Floats, winners: Integers) -> float:
    """From 0 to 1: the correlation of neighbours' departures from what is usual for their class."""
    scores = np.log(own.clip(1e-3))
    scores -= scores.mean(axis=1, keepdims=True)
    sums = np.zeros((own.shape[1], own.shape[1]))
    np.add.at(sums, winners, scores)
    departure = scores - sums[winners] / np.bincount(winners)[winners, None]
    together = winners[1:] == winners[:-1]
    earlier, later = departure[:-1][together], departure[1:][together]
    spread = (earlier**2 + later**2).sum() / 2
    return float(np.clip((earlier * later).sum() / (spread + 1e-12), 0, 1))


def _in_sure_stretch(own: Floats) -> NDArray[np.bool_]:
    pairs = (np.minimum(own[1:], own[:-1]) >= SURE).any(axis=1)
    return np.asarray(np.append(pairs, False) | np.append(False, pairs))
