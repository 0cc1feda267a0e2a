-- Format 1 of the log. Released formats are never edited: a change is a new migration.

CREATE TABLE campaign (
    system TEXT NOT NULL,
    literature_csv TEXT,
    created_at TEXT NOT NULL
) STRICT;

CREATE TABLE revisions (
    revision INTEGER PRIMARY KEY,
    recorded_at TEXT NOT NULL
) STRICT;

CREATE TABLE samples (
    sample TEXT PRIMARY KEY COLLATE NOCASE,
    formula TEXT NOT NULL,
    amounts TEXT NOT NULL
) STRICT;

CREATE TABLE replaced_compositions (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL REFERENCES revisions,
    sample TEXT NOT NULL REFERENCES samples,
    formula TEXT NOT NULL,
    amounts TEXT NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL
) STRICT;

CREATE TABLE specimens (
    specimen TEXT PRIMARY KEY COLLATE NOCASE,
    sample TEXT NOT NULL REFERENCES samples
) STRICT;

CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

CREATE TABLE suggestions (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL,
    sample TEXT NOT NULL REFERENCES samples,
    specimen TEXT REFERENCES specimens,
    file_name TEXT NOT NULL,
    sha256 TEXT NOT NULL REFERENCES files,
    options TEXT NOT NULL,
    suggested TEXT NOT NULL,
    summary TEXT NOT NULL
) STRICT;

CREATE TABLE rejections (
    suggestion INTEGER PRIMARY KEY REFERENCES suggestions,
    created_at TEXT NOT NULL,
    who TEXT NOT NULL
) STRICT;

-- Version 1 of an entry is what was first recorded. Each later version is a correction, and the last stands.
CREATE TABLE entries (
    number INTEGER NOT NULL,
    version INTEGER NOT NULL CHECK (version >= 1),
    revision INTEGER NOT NULL REFERENCES revisions,
    sample TEXT NOT NULL REFERENCES samples,
    specimen TEXT REFERENCES specimens,
    melt_method TEXT,
    mass_in_g REAL CHECK (mass_in_g > 0),
    mass_out_g REAL CHECK (mass_out_g > 0),
    mass_loss_percent REAL,
    remelts INTEGER CHECK (remelts >= 0),
    process TEXT,
    diameter_mm REAL CHECK (diameter_mm > 0),
    wheel_speed_m_s REAL CHECK (wheel_speed_m_s > 0),
    thickness_um REAL CHECK (thickness_um > 0),
    melt_temperature_k REAL CHECK (melt_temperature_k > 0),
    hold_time_min REAL CHECK (hold_time_min > 0),
    crucible TEXT,
    outcome TEXT,
    structure TEXT,
    dmax_low_mm REAL CHECK (dmax_low_mm > 0),
    dmax_high_mm REAL CHECK (dmax_high_mm > 0 AND dmax_high_mm >= dmax_low_mm),
    tg_k REAL CHECK (tg_k > 0),
    tx_k REAL CHECK (tx_k > 0),
    tm_k REAL CHECK (tm_k > 0),
    tl_k REAL CHECK (tl_k > 0),
    heating_rate_k_min REAL CHECK (heating_rate_k_min > 0),
    edx TEXT,
    date TEXT,
    operator TEXT,
    notes TEXT,
    extras TEXT,
    confirmed INTEGER NOT NULL,
    source TEXT,
    source_composition TEXT,
    suggestion INTEGER REFERENCES suggestions,
    void INTEGER NOT NULL,
    who TEXT,
    why TEXT,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (number, version),
    CHECK (version = 1 OR (who IS NOT NULL AND why IS NOT NULL))
) STRICT;
CREATE INDEX entries_by_sample ON entries (sample);
CREATE INDEX entries_by_suggestion ON entries (suggestion) WHERE suggestion IS NOT NULL;

CREATE TABLE rounds (
    round INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    revision INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    batch_size INTEGER NOT NULL,
    settings TEXT NOT NULL,
    versions TEXT NOT NULL,
    summary TEXT NOT NULL
) STRICT;

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL REFERENCES rounds,
    sample TEXT NOT NULL UNIQUE REFERENCES samples,
    process TEXT NOT NULL,
    mould_mm REAL,
    needs_dsc INTEGER NOT NULL,
    reason TEXT NOT NULL,
    predictions TEXT NOT NULL
) STRICT;

CREATE TABLE cancellations (
    sample TEXT PRIMARY KEY REFERENCES proposals (sample),
    revision INTEGER NOT NULL REFERENCES revisions,
    who TEXT NOT NULL,
    why TEXT NOT NULL
) STRICT;

CREATE TABLE trainings (
    id INTEGER PRIMARY KEY,
    trained_at TEXT NOT NULL,
    revision INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;

CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    created_at TEXT NOT NULL,
    subject TEXT NOT NULL,
    message TEXT NOT NULL
) STRICT;

CREATE TABLE dismissals (
    notice INTEGER PRIMARY KEY REFERENCES notices,
    created_at TEXT NOT NULL
) STRICT;

CREATE TABLE tokens (
    token TEXT PRIMARY KEY
) STRICT;

-- The views are for people who query the file themselves.
CREATE VIEW standing AS
SELECT
    coalesce(
        (SELECT formula FROM replaced_compositions r WHERE r.sample = e.sample ORDER BY id DESC LIMIT 1),
        samples.formula
    ) AS formula,
    e.*
FROM entries e JOIN samples USING (sample)
WHERE NOT void AND version = (SELECT max(version) FROM entries later WHERE later.number = e.number);

CREATE VIEW corrections AS
SELECT number, version, sample, recorded_at, who, why, void
FROM entries JOIN revisions USING (revision)
WHERE version > 1;
