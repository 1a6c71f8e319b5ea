"""Bring the description in an earlier model file up to the current format."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from qnlpc.grammars.readers import READERS
from qnlpc.passes.ansatz import ANSATZE
from qnlpc.passes.settings import parse_settings

# Version 1 stored only the options that were set. These were the defaults, and so they must never change.
_CIRCUIT = {"qubits": 1, "layers": 1, "rotations": 3, "ancillas": 0, "discard": False, "basis": "z"}
_TREES = ("stairs", "tree-balanced", "tree-unibox", "tree-rule", "tree-type", "tree-height")
_PRONOUNS = {"words": ["that", "which", "who", "whom", "whose"]}
_AUXILIARIES = "am are be been being is was were did do does 'd had has have may might will"
_DEFAULTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["iqp", "iqp-lorenz", "sim4", "sim9", "sim9cx", "sim14", "sim15"], _CIRCUIT),
    "strongly-entangling": _CIRCUIT | {"ranges": []},
    "tensor": {"dimensions": 2},
    "mps": {"dimensions": 2, "bond": 4, "max_order": 3},
    "spider": {"dimensions": 2, "max_order": 2},
    **{name: {"head": False} for name in _TREES},
    "discocirc": {
        "about": "", "entities": "nouns", "pronouns": True, "anonymous": False, "ignore": "a an the", "max_width": 3,
        "prune": True,
    },
    "determiner": {"words": ["a", "an", "the"]},
    "connector": {"words": ["and", "but", "however", "if", "that", "whether"]},
    "auxiliary": {"words": _AUXILIARIES.split()},
    "coordination": {"words": ["and"]},
    **dict.fromkeys(["subject-rel-pronoun", "object-rel-pronoun"], _PRONOUNS),
    **{name: {"words": []} for name in ("preadverb", "postadverb", "prepositional-phrase")},
    "collapse-domain": {"left": True},
    "unknown-words": {"vocabulary": [], "token": "<UNK>"},
    "unify-codomain": {"type": "s"},
}  # fmt: skip
_READERS_ANSATZ: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: ("iqp", {}) for name in ("discocat", "spiders")},
    **{name: ("sim14", {}) for name in ("cups", *_TREES)},
    "discocirc": ("sim14", {"layers": 2, "discard": True}),
}
_NAMED_ROOTS = {"n": "NP", "s": "S", "p": "PP"}


def from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    options, details = stored["options"], dict(stored["details"])
    if stored["kind"] == "diagram":
        kind = {"name": details.pop("purpose", "diagram"), "options": {}}
        definition = _definition(options, stored["lexicon"])
    else:
        kind, definition = {"name": stored["kind"], "options": details.pop("settings")}, None
        details["pretokenised"] = options.get("pretokenised", False)
        # Texts are now read with straight apostrophes.
        known = set(details["words"])
        details["words"] = [word if (new := word.replace("’", "'")) in known else new for word in details["words"]]
    return {"kind": kind, "definition": definition, "task": stored["task"], "details": details}


def _definition(options: dict[str, Any], lexicon: str | None) -> dict[str, Any]:
    ((reader, reader_options),) = parse_settings(options.get("reader") or "discocat")
    installed = READERS.load(reader)
    default, reader_defaults = _READERS_ANSATZ.get(reader) or (installed.ansatz, installed.ansatz_options)
    ((ansatz, own),) = parse_settings(options.get("ansatz") or default)
    taken = _DEFAULTS.get(ansatz) or [field.name for field in fields(ANSATZE.load(ansatz))]
    inherited = {name: value for name, value in reader_defaults.items() if name in taken}
    flags = {name: options[name] for name in options.keys() & {"qubits", "layers", "ancillas", "discard", "dimensions"}}
    reading, lowering = _part(reader, reader_options), _part(ansatz, inherited | own | flags)
    chosen = lowering["options"]
    if (
        reader == "discocirc"
        and reading["options"]["prune"]
        and not chosen.get("discard")
        and chosen.get("ancillas", 1)
    ):
        reading["options"]["prune"] = "always"  # Version 1 pruned even where that changes the result.
    return {
        "parser": options.get("parser") or ("lexicon" if lexicon else "english"),
        "lexicon": {"name": options["lexicon"], "text": lexicon} if lexicon or options.get("lexicon") else None,
        "pretokenised": options.get("pretokenised", False),
        "lowercase": options.get("lowercase", False),
        "root": _NAMED_ROOTS.get(options.get("root", ""), options.get("root")),
        "encoder": None,
        "reader": reading,
        "rewrites": [_part(*step) for step in parse_settings(options.get("rewrite") or "")],
        "ansatz": lowering,
        "passes": [],
    }


def _part(name: str, options: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "options": _DEFAULTS.get(name, {}) | options}
