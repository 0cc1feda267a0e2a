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
from typing import Any

METADATA = "ro-crate-metadata.json"
_KINDS = {".md": "text/markdown", ".bib": "application/x-bibtex", ".toml": "application/toml"}
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


@dataclass(frozen=True)
class Experiment:
    name: str
    authors: Sequence[str]
    created_at: str
    html: str
    # Each with its name, which need not be safe or distinct.
    files: Sequence[tuple[str, bytes]]


def packed(folder: str, root: Mapping[str, Any], lab: str, experiments: Sequence[Experiment]) -> bytes:
    """`root` describes the whole. The `lab` is the author of what names nobody."""
    contents: dict[str, bytes] = {}
    people = {
        name: f"#author-{n}"
        for n, name in enumerate(dict.fromkeys(a for one in experiments for a in one.authors), 1)
    }
    datasets: list[dict[str, Any]] = []
    files = []
    for path, one in zip(_distinct(one.name for one in experiments), experiments, strict=True):
        places = [f"{path}/{name}" for name in _distinct(name for name, _ in one.files)]
        for place, (name, data) in zip(places, one.files, strict=True):
            contents[place] = data
            files.append(_file(place, name, data))
        authors = [{"@id": people[name]} for name in one.authors] or [{"@id": "#lab"}]
        datasets.append(
            {
                "@id": f"./{path}/",
                "@type": "Dataset",
                "name": one.name,
                "author": authors[0],
                **({"contributor": authors[1:]} if authors[1:] else {}),
                "dateCreated": one.created_at,
                "text": one.html,
                "encodingFormat": "text/html",
                "hasPart": [{"@id": f"./{place}"} for place in places],
            }
        )
    graph = [
        {
            "@id": METADATA,
            "@type": "CreativeWork",
            "about": {"@id": "./"},
            "conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"},
            "dateCreated": root["datePublished"],
            "sdPublisher": {"@id": "#glassloop"},
        },
        {"@id": "./", "@type": "Dataset", **root, "hasPart": [{"@id": one["@id"]} for one in datasets]},
        {"@id": "#glassloop", "@type": "Organization", "name": "glassloop"},
        {"@id": "#lab", "@type": "Organization", "name": lab},
        *({"@id": key, "@type": "Person", "name": name} for name, key in people.items()),
        *datasets,
        *files,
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
