"""The .eln format of the ELN Consortium: a ZIP of one folder, described by an RO-Crate."""

import hashlib
import io
import json
import mimetypes
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

METADATA = "ro-crate-metadata.json"
_KINDS = {".md": "text/markdown", ".bib": "application/x-bibtex", ".toml": "application/toml"}
# SampleDB refuses an author that is no Person.
_NOBODY = "Not recorded"
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


class Variable(NamedTuple):
    name: str
    value: float | str
    unit: str


@dataclass(frozen=True)
class Experiment:
    name: str
    authors: Sequence[str]
    created_at: str
    # The day on which the work began.
    date: str
    paragraphs: Sequence[str]
    # Each with its name, which need not be safe or distinct.
    files: Sequence[tuple[str, bytes]]
    variables: Sequence[Variable] = ()


def packed(folder: str, root: Mapping[str, Any], experiments: Sequence[Experiment]) -> bytes:
    """`root` describes the whole."""
    contents: dict[str, bytes] = {}
    authors = [one.authors or [_NOBODY] for one in experiments]
    people = {name: f"#author-{n}" for n, name in enumerate(dict.fromkeys(chain(*authors)), 1)}
    datasets: list[dict[str, Any]] = []
    parts = []
    for path, one, names in zip(
        _distinct(one.name for one in experiments), experiments, authors, strict=True
    ):
        places = [f"{path}/{name}" for name in _distinct(name for name, _ in one.files)]
        contents |= {place: data for place, (_, data) in zip(places, one.files, strict=True)}
        files = [_file(place, *file) for place, file in zip(places, one.files, strict=True)]
        variables = [_variable(f"#{path}-{n}", each) for n, each in enumerate(one.variables, 1)]
        parts += [*files, *variables]
        lists = {
            "contributor": [{"@id": people[name]} for name in names[1:]],
            "hasPart": [{"@id": each["@id"]} for each in files],
            "variableMeasured": [{"@id": each["@id"]} for each in variables],
        }
        datasets.append(
            {
                "@id": f"./{path}/",
                "@type": "Dataset",
                "genre": "experiment",
                "name": one.name,
                "author": {"@id": people[names[0]]},
                "dateCreated": one.created_at,
                "temporal": one.date,
                # SampleDB shows this as text and eLabFTW as HTML, in which nothing may open a tag.
                "description": re.sub(r"<(?=[A-Za-z/!?])", "< ", "\n\n".join(map(str.strip, one.paragraphs))),
                **{key: items for key, items in lists.items() if items},
            }
        )
    graph = [
        {
            "@id": METADATA,
            "@type": "CreativeWork",
            "about": {"@id": "./"},
            "conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"},
            "version": "1.0",
            "dateCreated": root["datePublished"],
            "sdPublisher": {"@id": "#glassloop"},
        },
        {"@id": "./", "@type": "Dataset", **root, "hasPart": [{"@id": one["@id"]} for one in datasets]},
        {"@id": "#glassloop", "@type": "Organization", "name": "glassloop"},
        *({"@id": key, "@type": "Person", "name": name} for name, key in people.items()),
        *datasets,
        *parts,
    ]
    # The context of RO-Crate 1.1 has no sha256.
    context = ["https://w3id.org/ro/crate/1.1/context", {"sha256": "https://schema.org/sha256"}]
    metadata = json.dumps({"@context": context, "@graph": graph}, indent=1).encode()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for dataset in datasets:
            archive.mkdir(f"{folder}/{dataset['@id'][2:]}")
        for place, data in {METADATA: metadata, **contents}.items():
            archive.writestr(f"{folder}/{place}", data)
    return file.getvalue()


def _file(place: str, name: str, data: bytes) -> dict[str, Any]:
    kind = _KINDS.get(place[place.rfind(".") :]) or mimetypes.MimeTypes().guess_type(place)[0]
    return {
        "@id": f"./{place}",
        "@type": "File",
        "name": name,
        "encodingFormat": kind or "application/octet-stream",
        "contentSize": str(len(data)),
        "sha256": hashlib.sha256(data).hexdigest(),
    }


def _variable(key: str, variable: Variable) -> dict[str, Any]:
    named = {"@id": key, "@type": "PropertyValue", "propertyID": variable.name, "name": variable.name}
    return named | {"value": variable.value} | ({"unitText": variable.unit} if variable.unit else {})


def _distinct(names: Iterable[str]) -> list[str]:
    """Names that any system can unpack, whatever their case, and that need no escaping in an address."""
    taken: dict[str, str] = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        safe = re.sub(r"[^\w.-]+", "_", letters)[-80:].strip("._") or "item"
        while safe.lower() in taken or _RESERVED.match(safe):
            safe = f"{len(taken)}-{safe}"
        taken[safe.lower()] = safe
    return list(taken.values())
