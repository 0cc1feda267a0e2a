-- What format 2 adds to format 1.

-- A campaign's own properties and conditions. The last row of a column stands.
CREATE TABLE definitions (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('property', 'condition')),
    column_name TEXT NOT NULL,
    definition TEXT NOT NULL
) STRICT;

-- Of properties that have no column in `entries`. A value has `low` equal to `high`.
CREATE TABLE measurements (
    number INTEGER NOT NULL,
    version INTEGER NOT NULL,
    property TEXT NOT NULL,
    low REAL,
    high REAL CHECK (coalesce(low, high) IS NOT NULL AND coalesce(high >= low, 1)),
    PRIMARY KEY (number, version, property),
    FOREIGN KEY (number, version) REFERENCES entries
) STRICT;

CREATE TABLE conditions (
    number INTEGER NOT NULL,
    version INTEGER NOT NULL,
    condition TEXT NOT NULL,
    value ANY NOT NULL,
    PRIMARY KEY (number, version, condition),
    FOREIGN KEY (number, version) REFERENCES entries
) STRICT;

CREATE TABLE needs (
    sample TEXT NOT NULL REFERENCES proposals (sample),
    property TEXT NOT NULL,
    PRIMARY KEY (sample, property)
) STRICT;

-- These come after a proposal's row in `cancellations`, if it has one, and the last stands.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    sample TEXT NOT NULL REFERENCES proposals (sample),
    revision INTEGER NOT NULL REFERENCES revisions,
    decision TEXT NOT NULL CHECK (decision IN ('cancelled', 'closed', 'reopened')),
    who TEXT NOT NULL,
    why TEXT NOT NULL
) STRICT;

-- The last row of an id stands. Where `new` is the id itself, it is in use again.
CREATE TABLE renamings (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL REFERENCES revisions,
    kind TEXT NOT NULL CHECK (kind IN ('sample', 'specimen')),
    old TEXT NOT NULL,
    new TEXT,
    answers INTEGER NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL
) STRICT;

CREATE TABLE restorations (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    series TEXT NOT NULL
) STRICT;

CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    revision INTEGER REFERENCES revisions,
    name TEXT NOT NULL,
    is_export INTEGER NOT NULL,
    follows TEXT NOT NULL,
    columns TEXT NOT NULL,
    entries TEXT NOT NULL,
    samples TEXT NOT NULL
) STRICT;

CREATE TABLE book_rows (
    import INTEGER NOT NULL REFERENCES imports,
    entry INTEGER NOT NULL,
    cells TEXT NOT NULL,
    PRIMARY KEY (import, entry)
) STRICT;

CREATE TABLE undoings (
    import INTEGER PRIMARY KEY REFERENCES imports,
    revision INTEGER NOT NULL REFERENCES revisions,
    who TEXT NOT NULL,
    why TEXT NOT NULL
) STRICT;

-- Long texts by their SHA-256: the reports of a source, as CSV, and the pool of a round.
CREATE TABLE texts (
    sha256 TEXT PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

-- Every change to the literature. A bundled source is in the package, and not in `texts`.
CREATE TABLE literature (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    action TEXT NOT NULL CHECK (action IN ('add', 'strike', 'overrule', 'remove')),
    name TEXT,
    sha256 TEXT,
    about TEXT,
    formula TEXT,
    property TEXT,
    low REAL,
    high REAL,
    removes INTEGER REFERENCES literature,
    who TEXT NOT NULL DEFAULT '',
    why TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE round_sources (
    round INTEGER NOT NULL REFERENCES rounds,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (round, name)
) STRICT;
