"""What is known about a kind of operation, apart from any one case."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scrubline.domain.spans import Entry, fold

Synonyms = Mapping[str, tuple[str, ...]]

MOST_LABELS = 200
MOST_ENTRIES = 1000
"""Of phases or steps, and of different actions, that one procedure's model can tell apart."""
LONGEST_DESCRIPTION = 500


@dataclass(frozen=True)
class Procedure:
    """A procedure pack (docs/teaching.md). A procedure without one is an instance with a name alone."""

    name: str
    also_named: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    phases: Synonyms = field(default_factory=dict)
    steps: Synonyms = field(default_factory=dict)
    entities: Synonyms = field(default_factory=dict)
    actions: Synonyms = field(default_factory=dict)
    activities: Mapping[Entry, tuple[str, ...]] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)
    background: tuple[Entry, ...] = ()
    idle: tuple[str, ...] = ()
    remedies: Synonyms = field(default_factory=dict)
    """By twin entry, the words for trouble that a timeline shows only by that remedy."""
    plural: tuple[str, ...] = ()
    prompts: tuple[tuple[Entry, Entry], ...] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What each phase looks like, for guessing phases before any case is labelled."""
    heads: Path | None = None
    """The file of heads that recognise its phases and actions in video, if any have been trained."""
    instruments: tuple[str, ...] = ()
    """The entities that perform actions."""
    roles: tuple[str, ...] = ()
    """The entities that are people."""
    attributes: Synonyms = field(default_factory=dict)
    """Each state or posture, with the entities that can be in it."""

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.instruments or tuple(self.entities)

    @property
    def things(self) -> tuple[str, ...]:
        """All that can be looked for in a picture."""
        return tuple(dict.fromkeys([*self.instruments, *self.entities]))

    def is_background(self, entry: Entry) -> bool:
        """Whether an action merely accompanies the work, like an instrument that is only in view."""
        return not entry.label and (not entry.action or any(pattern.matches(entry) for pattern in self.background))

    def prompts_response(self, cause: Entry, response: Entry) -> bool:
        return any(first.matches(cause) and then.matches(response) for first, then in self.prompts)


def find_procedure(name: str, packs: Iterable[Procedure]) -> Procedure:
    """A pack's own name comes before another's synonym."""
    folded = fold(name)
    found = [pack for pack in packs if folded in (pack.name, *pack.also_named, *pack.synonyms)]
    return min(found, key=lambda pack: pack.name != folded) if found else Procedure(folded)
