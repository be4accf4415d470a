"""Data that ships with Scrubline: procedure packs, model manifests, small trained weights and their training text."""

from pathlib import Path

ROOT = Path(__file__).parent
STARTER_PACK = ROOT / "procedures" / "cholecystectomy"
