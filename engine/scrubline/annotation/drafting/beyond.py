"""Questions that look beyond what a case holds: for what it lacks, and across the library."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from scrubline.annotation.drafting.facts import MOST_ANSWERS, Facts, Question, Thing, gap_of, join
from scrubline.annotation.drafting.order import extreme
from scrubline.annotation.drafting.questions import ask
from scrubline.annotation.drafting.wording import Wording
from scrubline.domain.episodes import Episode
from scrubline.domain.spans import Entry, Track


@dataclass(frozen=True)
class Peers:
    """The library's cases of the same procedure, this one among them."""

    things: Sequence[Thing]
    """Their distinct entries, folded."""
    spans: Callable[[Track, Sequence[Entry]], Sequence[Episode]]
    """Wherever any of them bears one of these entries."""


def absent(facts: Facts, wording: Wording, known: Sequence[Thing]) -> Iterator[Question]:
    """What the pack or `known` holds and the case does not, on tracks that are labelled throughout in those terms."""
    pack = facts.procedure
    entries = [
        *(Entry(action=name) for name in pack.actions),
        *(Entry(subject=name) for name in pack.instruments),
        *pack.activities,
        *(entry for pair in pack.prompts for entry in pair if not entry.label),
    ]
    listed = [
        *(Thing(Track.PHASES, Entry(name)) for name in pack.phases),
        *(Thing(Track.STEPS, Entry(name)) for name in pack.steps),
        *(Thing(Track.ACTIONS, entry) for entry in entries),
    ]
    terms = {(track, word) for track, entry in (*listed, *known) for word in entry}
    terms |= {(Track.ACTIONS, name) for name in pack.entities}
    foreign = {track for track, entry in facts.exact if any(word and (track, word) not in terms for word in entry)}
    # A table of which instruments are in view says nothing of what they do.
    labelled = {(track, at) for track, entry in facts.exact for at, word in enumerate(entry) if word}
    # A whole action that one other case has is too often a slip of the labeller's.
    parts = (
        Thing(track, Entry(**{field: getattr(entry, field)})) for track, entry in known for field in Entry._fields[:3]
    )
    for x in dict.fromkeys([*listed, *parts]):
        sayable = all((x.track, at) in labelled for at, word in enumerate(x.pattern) if word)
        lacking = sayable and x.track in facts.whole - foreign and x not in facts.bearers
        if lacking and wording.is_askable(x) and wording.is_distinct(x):
            yield ask("absent", "absent", [], x=x)


def library_wide(peers: Peers, procedure: str, x: Thing, focus: Episode) -> Iterator[Question]:
    entries = [entry for track, entry in peers.things if track == x.track and x.pattern.matches(entry)]
    episodes = join((one._replace(entry=x.pattern) for one in peers.spans(x.track, entries)), gap_of(x.track))
    if len({one.case_id for one in episodes}) < 2:
        return
    if len(episodes) <= MOST_ANSWERS:
        yield ask("library", "library-all", episodes, x=x, procedure=procedure)
    for form in ("longest", "shortest"):
        if (ranked := extreme(episodes, form)) and ranked[0] == focus:
            yield ask("library", f"library-{form}", ranked[:1], ranked[1], x=x, procedure=procedure)
