"""Squaring a plan with its turn: a small planner drops words, and quotes some that name nothing."""

from __future__ import annotations

import re
import tomllib
from dataclasses import replace
from functools import cache
from typing import Any

from scrubline.domain.intervals import Range, overlap, to_us
from scrubline.domain.plan import CAUSAL, EXCLUSIONS, Edit, Link, Mention, Plan, Ref, Relation, Selector
from scrubline.domain.spans import Entry
from scrubline.search.lexicon import shipped_lexicon
from scrubline_resources import ROOT

_SECONDS = {"second": 1, "minute": 60, "hour": 3600}


@cache
def _plan_words() -> dict[str, Any]:
    return tomllib.loads((ROOT / "plan-words.toml").read_text("utf-8"))


def is_cued(term: Selector | Relation, words: str) -> bool:
    """Whether anything in a turn could be asking for this."""
    return bool(re.search(_plan_words()["cues"].get(term, ""), words))


def tidied(plan: Plan, words: str) -> Plan:
    said = set(re.findall(r"\w+", words))
    # Finding the very opposite is the worst mistake, so a lack must have been put into words.
    if [link.relation for link in plan.links] == [Relation.NEVER] and said.isdisjoint(_plan_words()["negating"]):
        plan = replace(plan, target=plan.links[0].anchors[0], links=())
    plan = _without_echoes(_with_its_doer(plan, words))
    target, *anchors = (_squared(ref, words) for ref in plan.refs())
    refs = [target, *(_timed(anchor) or _completed(anchor, target) for anchor in anchors)]
    plan = _with_words_left_out(plan.with_refs(refs), words)

    # A turn that names no target and asks no question can only be adding to the one before.
    unnamed = not plan.target.mentions or (not target.mentions and target.selector == Selector.AGAIN)
    # "The next one" is another of the same kind, and not whatever comes next.
    could_add = plan.edit == Edit.NEW or (plan.edit == Edit.MOVE and "one" in said)
    fragment = could_add and unnamed and said.isdisjoint(_plan_words()["asking"])
    return replace(plan, edit=Edit.NARROW if fragment else plan.edit, links=tuple(map(_inside_the_case, plan.links)))


def _with_words_left_out(plan: Plan, words: str) -> Plan:
    """Each goes to a target that names nothing, or else to the nearest mention. A closing "not ..." excludes."""
    refs = plan.refs()
    places = {n: _place(ref.mentions[-1].words, words) for n, ref in enumerate(refs) if ref.mentions}
    used = [*places.values(), _place(plan.procedure_words, words)]
    refused = []
    refusal = re.search(r", not ([^,]+)$", words)
    if refusal and _names_something(refusal[1]) and not any(overlap(refusal.span(), span) for span in used):
        used.append(refusal.span())
        refused.append(Link(Relation.NOT, (Ref((Mention(refusal[1]),)),)))
    # What a causal question leaves out is mostly its setting, and not what it asks for.
    to_nearest = 0 in places or (places and any(link.relation in CAUSAL for link in plan.links))
    unused: dict[int, list[str]] = {}
    for word in re.finditer(r"\S+", words):
        if _names_something(word[0]) and not any(overlap(word.span(), span) for span in used):
            distances = {n: max(start - word.end(), word.start() - end) for n, (start, end) in places.items()}
            unused.setdefault(min(distances, key=distances.__getitem__) if to_nearest else 0, []).append(word[0])
    for n, own in unused.items():
        *earlier, last = refs[n].mentions or [Mention(" ".join(own), tentative=True)]
        refs[n] = replace(refs[n], mentions=(*earlier, last if last.tentative else replace(last, nearby=" ".join(own))))
    plan = plan.with_refs(refs)
    return replace(plan, links=(*plan.links, *refused))


def _with_its_doer(plan: Plan, words: str) -> Plan:
    """A thing done by B, or with B, is one happening, if B is only somebody or something that acts."""
    if len(plan.refs()) != 2 or plan.links[0].relation in EXCLUSIONS or not all(ref.mentions for ref in plan.refs()):
        return plan
    target, anchor = plan.refs()
    first, second = sorted((target.mentions[-1], anchor.mentions[-1]), key=lambda one: _place(one.words, words))
    deed, doer = (Entry.parse(mention.imagined) for mention in (first, second))
    start, end = _place(first.words, words)[1], _place(second.words, words)[0]
    between = words[start:end].split()
    joined = not {*between}.isdisjoint(_plan_words()["joining"]) and not shipped_lexicon().stems(words[start:end])
    if not joined or anchor.selector or deed.subject or doer.subject != doer.text or "when" in between:
        return plan
    imagined = deed if deed.label else deed._replace(subject=doer.subject)
    mention = Mention(" ".join([first.words, *between, second.words]), imagined.notation)
    return replace(plan, target=replace(target, mentions=(mention,)), links=())


def _without_echoes(plan: Plan) -> Plan:
    """Without links that only count the target, or that quote what the plan has already quoted."""
    target, links = plan.target, []
    seen = [target]
    for link in plan.links:
        anchor = link.anchors[0]
        counts = anchor == Ref(selector=anchor.selector) and anchor.selector and not target.selector
        if counts and link.relation in (Relation.DURING, Relation.WITHOUT):
            target = replace(target, selector=anchor.selector)
        elif counts and link.relation == Relation.NOT and anchor.selector == Selector.FIRST:
            target = replace(target, selector=Selector.AGAIN)
        elif not anchor.mentions or link.relation == Relation.BETWEEN or anchor not in seen:
            links.append(link)
        seen.append(anchor)
    return replace(plan, target=target, links=tuple(links))


def _inside_the_case(link: Link) -> Link:
    """Nothing comes before the first ten minutes or after the last, so it is their inside that is meant."""
    anchor = link.anchors[0]
    outside = (link.relation, anchor.selector) in ((Relation.BEFORE, Selector.FIRST), (Relation.AFTER, Selector.LAST))
    return Link(Relation.DURING, link.anchors) if outside and anchor.time_us else link


def _squared(ref: Ref, words: str) -> Ref:
    if not ref.mentions:
        return ref
    (mention,) = ref.mentions
    # The "first" of "first assistant" counts nothing.
    title = f"{ref.selector} {mention.words}"
    if ref.selector and title in words and shipped_lexicon().has_phrase(" ".join(title.split()[:2])):
        return Ref((Mention(title),))
    return ref if _names_something(mention.words) else replace(ref, mentions=())


def _timed(anchor: Ref) -> Ref | None:
    """An anchor such as "five minutes" or "1 hour 20" is a time on the clock."""
    table = _plan_words()
    units = {name: _SECONDS[unit] for unit, names in table["units"].items() for name in names}
    seconds, count, unit = 0.0, 0.0, 0
    for word in re.findall(r"\d+|[^\W\d]+", anchor.mentions[-1].words if anchor.mentions else ""):
        if word in units:
            unit = units[word]
            seconds, count = seconds + (count or 1) * unit, 0
        elif word in table["numbers"] or word.isdecimal():
            count += table["numbers"].get(word) or int(word)
        elif word != "mark" and _names_something(word):
            return None
    if not unit or (unit == 1 and seconds == 1):  # "The second" is a selector.
        return None
    selector = anchor.selector if anchor.selector in (Selector.FIRST, Selector.LAST) else None
    return Ref(anchor.mentions, selector, time_us=to_us(seconds + count * unit / 60))


def _completed(anchor: Ref, target: Ref) -> Ref:
    """In "A is done to B before C", it is A that is done to C."""
    if not (anchor.mentions and target.mentions):
        return anchor
    whole, part = (Entry.parse(ref.mentions[-1].imagined) for ref in (target, anchor))
    if whole.action and whole.object and part.object == part.text != whole.object:
        return replace(anchor, mentions=(Mention(whole.action, f"/{whole.action}/", superseded=True), *anchor.mentions))
    return anchor


def _names_something(words: str) -> bool:
    lexicon = shipped_lexicon()
    return bool(lexicon.stems(lexicon.mend(words, ())) - _shaping_stems())


@cache
def _shaping_stems() -> frozenset[str]:
    return shipped_lexicon().stems(" ".join([_plan_words()["shaping"], *_plan_words()["asking"]]))


def _place(quote: str, words: str) -> Range:
    found = re.search(rf"(?<!\S){re.escape(quote)}(?!\S)", words)
    return found.span() if found else (0, 0)
