"""The rules that an administrator sets for every user of the computer (docs/admin.md)."""

from __future__ import annotations

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scrubline.domain.errors import FormatError
from scrubline.formats.fields import decoded

_LARGEST_BYTES = 65_536


def _system_path() -> Path:
    if sys.platform == "win32":
        import ctypes

        # The ProgramData variable is the user's to change, and the shell's own answer is not.
        common_app_data, found = 35, ctypes.create_unicode_buffer(1024)
        ctypes.windll.shell32.SHGetFolderPathW(None, common_app_data, None, 0, found)
        return Path(found.value or "C:/ProgramData") / "Scrubline" / "policy.toml"
    return Path("/etc/scrubline/policy.toml")


PATH = _system_path()


class _Rules(BaseModel):
    # A misspelt key must not pass for a rule that is in force.
    model_config = ConfigDict(extra="forbid", strict=True)

    exports: Literal["any", "de-identified", "none"] = "any"
    retention_days: int | None = Field(None, ge=1, le=36_500)
    notice_days: int = Field(14, ge=1, le=365)


@dataclass(frozen=True)
class Policy:
    exports: Literal["any", "de-identified", "none"] = "any"
    retention_days: int | None = None
    notice_days: int = 14
    problem: str = ""
    """Why the file could not be read, in which case nothing is exported and nothing erased."""

    @property
    def lines(self) -> list[str]:
        if self.problem:
            return [
                f"{PATH} cannot be read: {self.problem}.",
                "Until it is mended, nothing is exported or erased by it.",
            ]
        exports = {"any": "Exports are allowed.", "none": "Exports are forbidden."}
        kept = f"Cases are erased {self.retention_days} days after adding, with {self.notice_days} days' notice."
        return [
            f"The policy is in {PATH}." if PATH.exists() else f"No policy is set: there is no {PATH}.",
            exports.get(self.exports, "Only de-identified exports are allowed: nothing identified or as recorded."),
            kept if self.retention_days else "Cases are kept until you erase them.",
        ]

    def refusal(self, *, identified: bool) -> str | None:
        """Why such an export may not be made, if it may not."""
        if self.problem:
            return f"exports are off until your administrator mends the policy file {PATH}: {self.problem}"
        if self.exports == "none":
            return "your administrator's policy forbids exports from this computer"
        if self.exports == "de-identified" and identified:
            return "your administrator's policy allows only de-identified exports, and this one could identify someone"
        return None


def read_policy() -> Policy:
    """Read afresh each time, so that a new rule binds a window that is already open."""
    try:
        with PATH.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
        if len(data) > _LARGEST_BYTES:
            return Policy("none", problem="it is larger than 64 KB")
        return Policy(**dict(_Rules.model_validate(tomllib.loads(decoded(data, "it")))))
    except FileNotFoundError:
        return Policy("none", problem="it is a link to nothing") if PATH.is_symlink() else Policy()
    except OSError as error:
        return Policy("none", problem=error.strerror or "it cannot be read")
    except FormatError as error:
        return Policy("none", problem=str(error))
    except ValidationError as error:
        first = error.errors()[0]
        return Policy("none", problem=f"{first['loc'][0]}: {first['msg'].lower()}")
    except (ValueError, RecursionError) as error:
        return Policy("none", problem=f"it is not TOML ({error})")
