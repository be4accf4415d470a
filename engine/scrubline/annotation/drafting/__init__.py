"""Drafting queries from a timeline, with no model and no search (docs/labelling.md)."""

from __future__ import annotations

import random
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from scrubline.annotation.drafting.beyond import Peers, absent, library_wide
from scrubline.annotation.drafting.facts import SHORTEST_US, Facts, Question, Thing
from scrubline.annotation.drafting.grounds import Grounds, moment_of
from scrubline.annotation.drafting.questions import Questions
from scrubline.annotation.drafting.speech import Ordinary, Speech
from scrubline.annotation.drafting.wording import Wording
from scrubline.domain.annotation import Draft
from scrubline.domain.case import Case
from scrubline.domain.episodes import Episode
from scrubline.domain.errors import stop_if
from scrubline.domain.identity import REMOVED, KnownNames, Vocabulary, words_of
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.plan import MOST_CHARACTERS, MOST_WORDS
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Layer, Track, resolve, spans_of
from scrubline.domain.twin import TWIN_TRACKS, find_clips

MODEL = "rules and written patterns, no language model"
MOST_DRAFTS = 20
MOST_TRIES = 300
"""How many episodes each kind looks at, unless more drafts than that are wanted."""
MOST_LOOKUPS = 12
"""Each asks about the whole library."""
STRETCHES = 8

T = TypeVar("T")
_Focus = tuple[Thing, Episode]
_Maker = Callable[[Thing, Episode], Iterable[Question]]


def draft_case(
    case: Case,
    procedure: Procedure,
    layers: Sequence[Layer],
    vocabulary: Vocabulary,
    times: Range | None = None,
    *,
    most: int = MOST_DRAFTS,
    seed: int = 0,
    peers: Peers | None = None,
    cancel: threading.Event | None = None,
) -> list[Draft]:
    """Up to `most` drafts that are answered at `times`, or spread over the case. `peers` adds library-wide ones."""
    names, ordinary = KnownNames(case, (layer.origin for layer in layers), vocabulary), Ordinary(vocabulary)
    facts = Facts(case.id, case.duration_us, procedure, names.layers(resolve(layers)))
    if times and times[1] - times[0] < SHORTEST_US:
        clips = find_clips(spans_of(resolve(layers), *TWIN_TRACKS), case.duration_us)
        times = next((clip for clip in clips if clip[0] <= times[0] < clip[1]), times)
    rng = random.Random(f"{seed} {times} {case.duration_us}")
    wording = Wording(facts, rng)
    grounds, title = Grounds(facts, wording, ordinary), names.scrub(procedure.name)
    peers = peers if title and REMOVED not in title else None
    drafts: dict[tuple[str, ...], Draft] = {}
    for question in draft_questions(facts, wording, ordinary, times, rng, most, peers):
        stop_if(cancel)
        if len(drafts) >= most:
            break
        turns = wording.turns(question)
        if not turns or any(len(turn) > MOST_CHARACTERS or len(turn.split()) > MOST_WORDS for turn in turns):
            continue
        own = (one for one in question.answers if one.case_id == case.id)
        shown = max(own, key=lambda one: overlap(one.range, times or one.range), default=None)
        scope = None if question.kind == "library" else case.id
        answers = tuple(dict.fromkeys(map(moment_of, question.answers)))
        draft = Draft(turns, question.kind, scope, answers, *grounds.of(question, shown), MODEL)
        drafts.setdefault(tuple(map(str.lower, turns)), draft)
    return list(drafts.values())


def draft_questions(
    facts: Facts,
    wording: Wording,
    ordinary: Ordinary,
    times: Range | None,
    rng: random.Random,
    most: int,
    peers: Peers | None = None,
) -> Iterator[Question]:
    """The kinds in turn, for as long as any has more to give."""
    questions = Questions(facts, wording, rng)
    foci = [
        (thing, one)
        for thing in questions.things
        for one in facts.episodes(thing)
        if one.length_us >= SHORTEST_US and _is_at(one, times)
    ]
    sure = [focus for focus in foci if focus[0].track in facts.whole]

    def stream(make: _Maker, among: Sequence[_Focus] = sure, tries: int = max(MOST_TRIES, most)) -> Iterator[Question]:
        made = (list(make(*focus)) for focus in islice(_spread(among, facts.duration_us, rng), tries))
        return _varied(([one for one in own if any(_is_at(a, times) for a in one.answers)] for own in made), rng)

    def spoken() -> Iterator[Question]:
        found = [one for one in Speech(facts, ordinary).questions() if any(_is_at(a, times) for a in one.answers)]
        yield from _varied(([one] for one in rng.sample(found, len(found))), rng)

    def lacking() -> Iterator[Question]:
        # Another case's labels have not been cleared of that case's names.
        known = (
            [one for one in peers.things if all(map(ordinary.__contains__, words_of(one.pattern.text)))]
            if peers
            else []
        )
        found = list(absent(facts, wording, known))
        yield from rng.sample(found, min(len(found), 1 if times else max(1, most // 10)))

    refinements, temporal = stream(questions.refinements), stream(questions.temporal)
    streams = [refinements, stream(questions.direct, foci), temporal]
    streams += [*map(stream, (questions.procedural, questions.causal, questions.role)), spoken()]
    if peers:
        title = rng.choice([facts.procedure.name, *facts.procedure.synonyms[:1]])
        streams.append(stream(partial(library_wide, peers, title), tries=MOST_LOOKUPS))
    return _in_turn([*streams, refinements, temporal, stream(questions.moves), lacking()])


def _is_at(episode: Episode, times: Range | None) -> bool:
    return not times or 2 * overlap(episode.range, times) >= min(episode.length_us, times[1] - times[0])


def _spread(foci: Sequence[_Focus], duration_us: int, rng: random.Random) -> Iterator[_Focus]:
    """From each track and stretch of the case in turn, and from each thing before any is taken twice."""
    groups: dict[tuple[Track, int], list[tuple[int, _Focus]]] = defaultdict(list)
    taken: Counter[Thing] = Counter()
    for thing, episode in rng.sample(foci, len(foci)):
        groups[thing.track, STRETCHES * episode.start_us // duration_us].append((taken[thing], (thing, episode)))
        taken[thing] += 1
    ordered = [sorted(own, key=lambda one: one[0]) for own in rng.sample(list(groups.values()), len(groups))]
    return (focus for _, focus in _in_turn([iter(own) for own in ordered]))


def _varied(choices: Iterable[list[Question]], rng: random.Random) -> Iterator[Question]:
    """One from each list, of the form that is least used so far; then a second from each, and so on."""
    used: Counter[str] = Counter()
    seen: set[object] = set()
    while True:
        left = []
        for own in choices:
            own = [one for one in rng.sample(own, len(own)) if _gist(one) not in seen]
            if own:
                question = min(own, key=lambda one: used[one.turns[-1].form] + 2 * rng.random())
                used[question.turns[-1].form] += 1
                seen.add(_gist(question))
                left.append(own)
                yield question
        if not (choices := left):
            return


def _gist(question: Question) -> object:
    return question.turns[-1].form, tuple(map(moment_of, question.answers))


def _in_turn(streams: Sequence[Iterator[T]]) -> Iterator[T]:
    while streams:
        left = []
        for stream in streams:
            for item in islice(stream, 1):
                left.append(stream)
                yield item
        streams = left
