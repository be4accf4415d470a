"""Erasing cases once the administrator's policy says that they are too old. The audit log holds the dates."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from scrubline.domain.captions import counted
from scrubline.domain.errors import LibraryError
from scrubline.library.checking import Checking
from scrubline.library.core import AnyPath, CaseRef
from scrubline.library.policy import Policy, read_policy

_log = logging.getLogger("scrubline")


@dataclass(frozen=True)
class Expiry:
    days: int | None = None
    """How long cases are kept; None for ever."""
    coming: dict[str, datetime] = field(default_factory=dict)
    """When each case that has been given notice is to be erased, by id."""
    erased: int = 0

    @property
    def notice(self) -> str:
        if not self.coming and not self.erased:
            return ""
        parts = [f"Your administrator's policy keeps cases for {self.days} day{'s' * (self.days != 1)}."]
        if self.erased:
            parts.append(f"It has erased {counted(self.erased, 'case')}.")
        if self.coming:
            first = min(self.coming.values()).astimezone()
            parts.append(f"{counted(len(self.coming), 'case')} will be erased, starting on {first:%Y-%m-%d}.")
        return " ".join(parts)


class Retention(Checking):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self.expiry = Expiry()
        """What `apply_retention` last found."""
        try:
            self.apply_retention()
        except LibraryError:
            _log.warning("The retention policy could not be applied; run scrubline check.")
        if self.expiry.notice:
            _log.warning("%s To list them, run: scrubline policy", self.expiry.notice)
        if self.erase_problem:
            _log.warning("An erase is not finished; run scrubline check.")

    def policy(self) -> Policy:
        return read_policy()

    def permit_export(self, cases: Iterable[CaseRef], *, identified: bool) -> None:
        """For a caller that itself hands on what it has read: it is refused if the policy forbids it, and audited."""
        self._permit_export([self.case(case) for case in cases], identified)

    def apply_retention(self, *, erase: bool = True) -> Expiry:
        """Give notice of the cases that will soon be too old, and erase those whose notice has run out.

        Opening a library does this. However old a case is, it first gets the whole of its notice.
        """
        if not (days := (policy := read_policy()).retention_days):
            self.expiry = Expiry()
            return self.expiry
        keep, warning, now = timedelta(days), timedelta(policy.notice_days), _now().replace(microsecond=0)
        with self._changing:
            added, announced = self._dates()
            self._audit.record("found", (key for key in self._store.cases if key not in added))
            # A notice that was given under a shorter period is not one for this.
            told = {key: at for key, at in announced.items() if key in added and at >= added[key] + keep - warning}
            fresh = [key for key, at in added.items() if now >= at + keep - warning and key not in told]
            self._audit.record("erase-announced", fresh, now)
            coming = {key: at + warning for key, at in (told | dict.fromkeys(fresh, now)).items()}
            due = {key for key, at in coming.items() if at <= now and erase}
            if due:
                self._erase(self._planned(due), "erase-by-policy")
        self.expiry = Expiry(days, {key: at for key, at in coming.items() if key not in due}, len(due))
        return self.expiry

    def _dates(self) -> tuple[dict[str, datetime], dict[str, datetime]]:
        """When each case that is not erased was added, and when it was last given notice."""
        added: dict[str, datetime] = {}
        announced: dict[str, datetime] = {}
        for at, _, action, key in self._audit.entries():
            with suppress(ValueError):
                if action in ("add", "found"):
                    added.setdefault(key, datetime.fromisoformat(at).astimezone(UTC))
                elif action == "erase-announced":
                    announced[key] = datetime.fromisoformat(at).astimezone(UTC)
                elif action in ("erase", "erase-by-policy"):
                    added.pop(key, None)
                    announced.pop(key, None)
        return added, announced


def _now() -> datetime:
    return datetime.now(UTC)
