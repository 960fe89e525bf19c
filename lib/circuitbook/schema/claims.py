"""The checkable statements of Elder et al., and the rule that decides each.

A statement about networks is tested twice: on the paper's concatenated input, and on change.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from circuitbook.claims import Claim, Finding, spread
from circuitbook.schema import analysis
from circuitbook.schema.analysis import BOUNDARY, EVENT, scores
from circuitbook.schema.experiments import (
    BACKPROP,
    BOTH_INPUTS,
    CHANNELS_LEFT,
    CIRCUIT_MODELS,
    ESSENCE,
    stored,
    stored_subjects,
)
from circuitbook.schema.footage import load_footage

_claims: list[Claim] = []
percent = partial(spread, percent=True)
NO_CLIPS = "The paper's clips are not public, and accuracy depends on the clips."


def claim(name: str, chapter: str, source: str, statement: str, paper: str, rule: str) -> Callable:
    """List a measure as a claim: once for each input, if it takes one."""

    def register(measure: Callable[..., Finding]) -> Callable[..., Finding]:
        versions = [(f"-{i}", f" ({i} input)", partial(measure, i)) for i in BOTH_INPUTS]
        for suffix, note, run in versions if measure.__code__.co_argcount else [("", "", measure)]:
            where, text = f"Elder et al., {source}", f"{statement}{note}."
            _claims.append(
                Claim(f"schema-{name}{suffix}", where, text, paper, rule, run, f"schema/{chapter}")
            )
        return measure

    return register


@claim(
    "clips",
    "task",
    "Methods, Fig. 1",
    "The data set is balanced over NB, SB and HB",
    "978 clips (Methods: 888 + 120)",
    "Needs the paper's clips.",
)
def _clips() -> Finding:
    ours = f"{len(load_footage().shots)} shots, from which each split draws balanced clips"
    return Finding(ours, 1, None, "They are not public, so we built our own.")


@claim(
    "embedding",
    "methods",
    "Methods, Fig. 3a",
    "VGG-16 suits the task better than video transformers",
    "no figure given",
    "Needs the paper's clips and its transformer results.",
)
def _embedding() -> Finding:
    return Finding("only VGG-16 was run", 0, None, "The paper reports neither.")


@claim(
    "essence-accuracy",
    "accuracy",
    "Fig. S1",
    "Test accuracy of essence networks",
    "62.3 ± 3.8%",
    "Needs the paper's clips.",
)
def _essence_accuracy() -> Finding:
    return _accuracy_of(ESSENCE)


@claim(
    "backprop-accuracy",
    "accuracy",
    "Fig. S1",
    "Test accuracy of backprop networks",
    "56.1 ± 4.7%",
    "Needs the paper's clips.",
)
def _backprop_accuracy() -> Finding:
    return _accuracy_of(BACKPROP)


def _accuracy_of(learner: int) -> Finding:
    values = {name: scores("splits", input=name)[:, learner] for name in BOTH_INPUTS}
    ours = "; ".join(f"{percent(each)} ({name})" for name, each in values.items())
    return Finding(ours, len(values["change"]), None, NO_CLIPS)


@claim(
    "above-chance",
    "accuracy",
    "Results",
    "Both learners score about twice chance",
    "62% and 56%",
    "Both means are at least 50%.",
)
def _above_chance(name: str) -> Finding:
    values = scores("splits", input=name)
    means = values.mean(axis=0)
    return Finding(f"{means[0]:.1%} and {means[1]:.1%}", len(values), means.min() >= 0.5)


@claim(
    "essence-ahead",
    "accuracy",
    "Fig. S1",
    "The essence network beats backprop",
    "by 6.2 points",
    "The mean lead on the same splits is at least half the paper's.",
)
def _essence_ahead(name: str) -> Finding:
    lead = 100 * scores("splits", input=name) @ [1, -1]
    return Finding(f"by {spread(lead)} points", len(lead), lead.mean() >= 3.1)


@claim(
    "perfect-training",
    "accuracy",
    "Results",
    "Both learners reach 100% on training clips",
    "all converged networks",
    "At least half of each learner's networks do.",
)
def _perfect_training(name: str) -> Finding:
    perfect = stored("splits", input=name)["train_accuracy"] == 1
    share = perfect.mean(axis=0)
    ours = f"{share[0]:.0%} of essence and {share[1]:.0%} of backprop networks"
    return Finding(ours, len(perfect), share.min() >= 0.5)


@claim(
    "soft-hard-errors",
    "accuracy",
    "Fig. S2",
    "Errors are mostly between SB and HB",
    "most errors",
    "Over half of each learner's errors are.",
)
def _soft_hard_errors(name: str) -> Finding:
    confusion = stored("splits", input=name)["confusion"]
    share = [analysis.soft_hard_share(confusion[:, learner]) for learner in (ESSENCE, BACKPROP)]
    ours = f"{share[0]:.0%} (essence), {share[1]:.0%} (backprop)"
    return Finding(ours, len(confusion), min(share) > 0.5)


def _recorded(judge: Callable[[np.ndarray, np.ndarray], tuple[str, bool | None]]) -> Finding:
    """Judge the peak times of boundary cells and event cells, if every subject is at hand."""
    subjects = stored_subjects()
    boundary, event = (
        np.concatenate([subject["peak_times"][subject[kind]] for subject in subjects])
        for kind in ("boundary", "event")
    )
    if len(subjects) == 19 and len(boundary) and len(event):
        ours, holds = judge(boundary, event)
        return Finding(ours, len(subjects), holds)
    units = sum(subject["n_units"] for subject in subjects)
    ours = f"{len(boundary)} boundary and {len(event)} event cells among {units} units"
    reason = f"It needs cells of both kinds from all 19 subjects; {len(subjects)} analysed."
    return Finding(ours, len(subjects), None, reason)


@claim(
    "recorded-cells",
    "cells",
    "Fig. 2a–b",
    "The human recordings hold boundary and event cells",
    "42 and 36",
    "Both counts are within a quarter of the paper's.",
)
def _recorded_cells() -> Finding:
    return _recorded(
        lambda b, e: (f"{len(b)} and {len(e)}", abs(len(b) - 42) <= 10.5 and abs(len(e) - 36) <= 9)
    )


@claim(
    "recorded-lag",
    "cells",
    "Fig. 2c",
    "Event cells peak later than boundary cells",
    "about 100 ms",
    "The mean peaks are 50 to 150 ms apart.",
)
def _recorded_lag() -> Finding:
    def judge(boundary: np.ndarray, event: np.ndarray) -> tuple[str, bool]:
        lag = 1000 * (event.mean() - boundary.mean())
        return f"{lag:.0f} ms", bool(50 <= lag <= 150)

    return _recorded(judge)


@claim(
    "early-late",
    "cells",
    "Fig. 2c–e",
    "A cut at 220 ms divides the cells about evenly",
    "41 early, 37 late",
    "Between 40% and 65% are early.",
)
def _early_late() -> Finding:
    def judge(boundary: np.ndarray, event: np.ndarray) -> tuple[str, bool]:
        early = np.r_[boundary, event] <= analysis.EARLY_UNTIL
        return f"{early.sum()} early, {(~early).sum()} late", 0.4 <= early.mean() <= 0.65

    return _recorded(judge)


def _types(name: str, learner: int) -> np.ndarray:
    return analysis.cell_types(stored("cells", input=name)["means"][:, learner])


def _holding_both(name: str, learner: int, rule: Callable[[float], bool]) -> Finding:
    types = _types(name, learner)
    share = np.mean((types == BOUNDARY).any(axis=1) & (types == EVENT).any(axis=1))
    return Finding(f"{share:.0%} hold both", len(types), rule(share))


@claim(
    "essence-cells",
    "cells",
    "Fig. 2d",
    "Essence networks hold boundary-like and event-like units",
    "reproducibly",
    "At least 90% of networks hold both.",
)
def _essence_cells(name: str) -> Finding:
    return _holding_both(name, ESSENCE, lambda share: share >= 0.9)


@claim(
    "backprop-cells",
    "cells",
    "Fig. 2d",
    "Backprop networks hold them only sporadically",
    "sporadically",
    "Fewer than half of the networks hold both.",
)
def _backprop_cells(name: str) -> Finding:
    return _holding_both(name, BACKPROP, lambda share: share < 0.5)


def _ordered(name: str, learner: int, expected: bool) -> Finding:
    types = _types(name, learner)
    order, p = analysis.layer_order(types)
    first, second = analysis.layer_shares(types)
    reason = "From layer 1 to layer 2, " + " and ".join(
        f"{analysis.CELL_TYPES[kind]}-like units go from {first[kind]:.0%} to {second[kind]:.0%}"
        for kind in (BOUNDARY, EVENT)
    )
    ours = f"order {order:+.2f}, p = {p:.2g}"
    return Finding(ours, len(types), (p < 0.01) == expected, f"{reason}.")


@claim(
    "essence-order",
    "cells",
    "Fig. 2d–e",
    "In essence networks, layer 1 leans more to boundary-like units than layer 2",
    "no test given",
    "Shuffling units between layers gives p < 0.01.",
)
def _essence_order(name: str) -> Finding:
    return _ordered(name, ESSENCE, expected=True)


@claim(
    "events-second",
    "cells",
    "Fig. 2d–e",
    "Event-like units are enriched in the essence network's layer 2",
    "enriched",
    "They make up a larger share of layer 2 than of layer 1.",
)
def _events_second(name: str) -> Finding:
    types = _types(name, ESSENCE)
    first, second = analysis.layer_shares(types)[:, EVENT]
    return Finding(f"{second:.0%}, against {first:.0%} in layer 1", len(types), second > first)


@claim(
    "backprop-order",
    "cells",
    "Fig. 2d–e",
    "Backprop networks show no such order",
    "no association",
    "The same test gives p ≥ 0.01.",
)
def _backprop_order(name: str) -> Finding:
    return _ordered(name, BACKPROP, expected=False)


@claim(
    "clustered",
    "cells",
    "Fig. 2e",
    "Essence units cluster, and backprop units do not",
    "clustered",
    "Matched across networks, essence units scatter under half as far.",
)
def _clustered(name: str) -> Finding:
    means = stored("cells", input=name)["means"]
    units = (analysis.signs(means)[..., None] * means).reshape(len(means), 2, 2, 3, 3)
    # Within a layer, match the units by how much they prefer SB to HB.
    order = np.argsort(units[..., 1] - units[..., 2], axis=-1)[..., None]
    scatter = np.sqrt(np.take_along_axis(units, order, axis=3).var(axis=0).mean(axis=(1, 2, 3)))
    ours = f"scatter {scatter[0]:.2f} against {scatter[1]:.2f}"
    return Finding(ours, len(means), scatter[0] < scatter[1] / 2)


@claim(
    "invariant",
    "invariance",
    "Fig. 3c",
    "Essence networks reach the same upper weights on every split",
    "fixed schema",
    "Two networks' second layers have a mean cosine of at least 0.95.",
)
def _invariant(name: str) -> Finding:
    upper = stored("splits", input=name)["upper_weights"][:, ESSENCE]
    cosine = analysis.likeness(upper)
    return Finding(f"cosine {cosine:.3f}", len(upper), cosine >= 0.95)


@claim(
    "and-gates",
    "invariance",
    "Discussion",
    "Each subconcept neuron is a digital AND of two differentiae",
    "effectively digital",
    "In 90% of networks, every weight is within 0.1 of that gate's.",
)
def _and_gates(name: str) -> Finding:
    exact = (
        analysis.schema_error(stored("splits", input=name)["upper_weights"][:, ESSENCE, 0]) < 0.1
    )
    return Finding(f"{exact.mean():.1%} of networks", len(exact), exact.mean() >= 0.9)


@claim(
    "heterogeneous",
    "invariance",
    "Fig. 3b",
    "Backprop's upper weights differ from split to split",
    "heterogeneous",
    "The mean cosine stays below 0.9 after aligning units for order and sign.",
)
def _heterogeneous(name: str) -> Finding:
    upper = stored("splits", input=name)["upper_weights"][:1000, BACKPROP]
    raw, aligned = analysis.likeness(upper), analysis.likeness(analysis.align_together(upper))
    return Finding(f"cosine {raw:z.2f}, or {aligned:.2f} aligned", len(upper), aligned < 0.9)


@claim(
    "settles-early",
    "invariance",
    "Fig. 3c",
    "The essence network's upper weights settle on little data",
    "fixed early",
    "From 12% of the data on, a step moves them by under 5% on average.",
)
def _settles_early(name: str) -> Finding:
    moves = analysis.drift(stored("growth", input=name)["upper_weights"][:, 1:, ESSENCE]).mean(
        axis=1
    )
    return Finding(f"{percent(moves)} a step", len(moves), moves.mean() < 0.05)


@claim(
    "keeps-drifting",
    "invariance",
    "Fig. 3b",
    "Backprop's upper weights fluctuate without damping",
    "no damping",
    "Aligned, the last three steps exceed 5% and half of the first three from 12%.",
)
def _keeps_drifting(name: str) -> Finding:
    upper = stored("growth", input=name)["upper_weights"][:, 1:, BACKPROP]
    moves = analysis.drift(analysis.align_steps(upper))
    early, late = moves[:, :3].mean(), moves[:, -3:].mean()
    ours = f"{early:.0%} a step early, {late:.0%} late"
    return Finding(ours, len(moves), late > max(0.05, float(early) / 2))


def _widening(name: str, learner: int, rule: Callable[[float], bool]) -> Finding:
    width, relative = analysis.widening(stored("growth", input=name)["input_weight_quantiles"])
    ours = f"width × {spread(width[:, learner], 2)}"
    reason = f"Relative to the median weight, the factor is {relative[:, learner].mean():.2f}."
    return Finding(ours, len(width), rule(float(width[:, learner].mean())), reason)


@claim(
    "inputs-spread",
    "invariance",
    "Fig. 3c",
    "More data spreads the essence network's input weights",
    "stratification",
    "Their central 90% widens at least 1.5 times from 12% to 100% of the data.",
)
def _inputs_spread(name: str) -> Finding:
    return _widening(name, ESSENCE, lambda factor: factor >= 1.5)


@claim(
    "inputs-unchanged",
    "invariance",
    "Fig. 3b",
    "Backprop's input weights keep their distribution",
    "no change",
    "The same width changes by under a quarter.",
)
def _inputs_unchanged(name: str) -> Finding:
    return _widening(name, BACKPROP, lambda factor: abs(factor - 1) < 0.25)


@claim(
    "data-helps",
    "invariance",
    "Results",
    "More data makes the essence network more accurate",
    "increasing accuracy",
    "It gains at least 2 points from 12% to 100% of the data.",
)
def _data_helps(name: str) -> Finding:
    accuracy = stored("growth", input=name)["accuracy"][:, :, ESSENCE]
    gain = 100 * (accuracy[:, -1] - accuracy[:, 1])
    return Finding(f"by {spread(gain)} points", len(gain), gain.mean() >= 2)


@claim(
    "forgetting",
    "invariance",
    "Abstract",
    "Hierarchical learning avoids the forgetting that backprop shows",
    "not measured as accuracy",
    "After three stages on new clips alone, it leads by 5 points on the first stage's clips.",
)
def _forgetting(name: str) -> Finding:
    kept = stored("forgetting", input=name)["first_stage"][:, 0, :, -1]
    ours = f"{percent(kept[:, ESSENCE])} against {percent(kept[:, BACKPROP])}"
    reason = "The paper defines forgetting by changing weights; this tests the usual sense."
    return Finding(ours, len(kept), (kept @ [1, -1]).mean() >= 0.05, reason)


def _circuit(name: str, scored_on: str) -> dict[str, np.ndarray]:
    results = stored("circuit", input=name, fraction=0.9)
    full = results["all_channels"][:, ("whole", "held_out").index(scored_on)]
    return dict(zip(CIRCUIT_MODELS, results[scored_on].T, strict=True)) | {"full": full}


@claim(
    "circuit-loss",
    "circuit",
    "Fig. 3d",
    "The 50-channel circuit loses little to the full network",
    "marginal loss",
    "With the AND gate it is within 5 points, scored on all clips as in the paper.",
)
def _circuit_loss(name: str) -> Finding:
    return _loss_with_gate(name, "and")


@claim(
    "circuit-loss-or",
    "circuit",
    "Fig. 3d",
    "With an OR gate in place of the paper's AND, it loses little",
    "marginal loss",
    "It is within 5 points, scored on all clips as in the paper.",
)
def _circuit_loss_with_or(name: str) -> Finding:
    return _loss_with_gate(name, "or")


def _loss_with_gate(name: str, gate: str) -> Finding:
    whole, held = _circuit(name, "whole"), _circuit(name, "held_out")
    ours = f"{percent(whole[gate])} against {percent(whole['full'])}"
    reason = f"On held-out clips: {held[gate].mean():.1%} against {held['full'].mean():.1%}."
    return Finding(ours, len(whole[gate]), (whole["full"] - whole[gate]).mean() <= 0.05, reason)


@claim(
    "circuit-rivals",
    "circuit",
    "Fig. S5",
    "The circuit matches other models on its channels",
    "comparable",
    "Trained on 90% and scored on all clips, it is within 5 points of the best.",
)
def _circuit_rivals(name: str) -> Finding:
    whole = _circuit(name, "whole")
    best = max(("essence", "backprop", "logistic"), key=lambda model: whole[model].mean())
    ours = f"{percent(whole['and'])} against {percent(whole[best])} ({best})"
    return Finding(ours, len(whole["and"]), (whole[best] - whole["and"]).mean() <= 0.05)


@claim(
    "circuit-states",
    "circuit",
    "Fig. 3d",
    "The three cells fire as 000 for NB, 110 for SB and 111 for HB",
    "all or none",
    "On held-out clips, each cell does so at least 75% of the time in each class.",
)
def _circuit_states(name: str) -> Finding:
    firing = stored("circuit", input=name, fraction=0.9)["firing"]
    agreement = 1 - np.abs(firing.mean(axis=0) - [[0, 0, 0], [1, 1, 0], [1, 1, 1]])
    ours = f"{agreement.min():.0%} to {agreement.max():.0%} of the time"
    return Finding(ours, len(firing), agreement.min() >= 0.75)


@claim(
    "delay",
    "circuit",
    "Results",
    "Event cells lag because boundary cells gate them",
    "a causal explanation",
    "Needs an intervention in the brain.",
)
def _delay() -> Finding:
    held = _circuit("change", "held_out")
    ours = f"boundary first {held['or'].mean():.1%}, event first {held['event first'].mean():.1%}"
    reason = "The order of the gates is a choice; these are held-out accuracies on change."
    return Finding(ours, len(held["or"]), None, reason)


@claim(
    "feature-maps",
    "circuit",
    "Fig. S4",
    "Maps of the top channels illustrate what the network uses",
    "pictures",
    "The panel states nothing to check.",
)
def _feature_maps() -> Finding:
    ours = f"{stored('maps')['channels'].size} channels mapped for each input"
    return Finding(ours, 1, None, "Channel numbers also differ between the two sets of weights.")


@claim(
    "noise",
    "robustness",
    "Fig. 3e",
    "The essence network withstands weight noise better, up to σ = 1",
    "ahead throughout",
    "Its mean retention is higher at every level from 0.1 to 1.",
)
def _noise(name: str) -> Finding:
    kept = stored("noise", input=name)["own_retention"]
    ours = f"{percent(kept[:, ESSENCE, -1])} against {percent(kept[:, BACKPROP, -1])} at σ = 1"
    mean = kept.mean(axis=0)[:, 1:]
    ahead = mean[ESSENCE] > mean[BACKPROP]
    return Finding(ours, len(kept), ahead.all(), f"It is higher at {ahead.sum()} of the 10.")


@claim(
    "one-class-fails",
    "robustness",
    "Fig. 3f, S3",
    "Noise costs the essence network mainly one class",
    "a specific class",
    "At σ = 1 its worst class holds over half of its losses, and more than backprop's.",
)
def _one_class_fails(name: str) -> Finding:
    results = stored("noise", input=name)
    lost, worst = results["clips_lost_by_class"], results["clips_lost_in_each_draws_worst_class"]
    by_draw = worst.sum(axis=0) / lost.sum(axis=(0, 2))
    reason = f"Letting the class change with each draw: {by_draw[0]:.0%} against {by_draw[1]:.0%}."
    share = lost.max(axis=2).sum(axis=0) / lost.sum(axis=(0, 2))
    ours = f"{share[ESSENCE]:.0%} of losses, against {share[BACKPROP]:.0%}"
    return Finding(ours, len(lost), share[ESSENCE] > max(0.5, share[BACKPROP]), reason)


@claim(
    "ablation",
    "robustness",
    "Fig. 3e",
    "Accuracy falls as ranked channels are removed",
    "a curve, with no value",
    "The text states nothing to check.",
)
def _ablation(name: str) -> Finding:
    left = stored("ablation", input=name)["whole_percent"][..., CHANNELS_LEFT.index(50)] / 100
    ours = f"with 50 left: essence {percent(left[:, 0])}, backprop {percent(left[:, 1])}"
    return Finding(ours, len(left), None, "Scored on all clips, as in the paper.")


@claim(
    "like-the-brain",
    "discussion",
    "Discussion",
    "Only essence networks fire as the recorded cells do",
    "consistent",
    "Needs a measure of likeness, which the paper does not define, and the cells.",
)
def _like_the_brain() -> Finding:
    return _recorded(lambda b, e: (f"{len(b) + len(e)} cells to compare by eye", None))


@claim(
    "general",
    "discussion",
    "Discussion",
    "Hierarchical learning is a general source of invariant structure",
    "a suggestion",
    "One task cannot decide it.",
)
def _general() -> Finding:
    weights = stored("shuffled", input="change")["upper_weights"][:, ESSENCE, 0]
    exact = analysis.schema_error(weights) < 0.1
    ours = f"the schema appears in {exact.mean():.0%} of networks trained on shuffled labels"
    return Finding(ours, len(exact), None, "The paper and this book both study a single task.")


CLAIMS = tuple(_claims)
