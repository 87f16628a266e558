-- Format 1. A new file starts with it too, and then takes the same upgrade as an old one.

CREATE TABLE document (
    id     INTEGER PRIMARY KEY AUTOINCREMENT, -- The newest has the highest.
    owner  TEXT NOT NULL,                     -- `local:ID`, `organization:ID`, or empty for the user.
    name   TEXT NOT NULL,
    bytes  INTEGER NOT NULL,
    UNIQUE (owner, name)
) STRICT;

CREATE TABLE chunk (
    id       INTEGER PRIMARY KEY AUTOINCREMENT, -- Never reused, so a late vector meets no other text.
    document INTEGER NOT NULL REFERENCES document ON DELETE CASCADE,
    text     TEXT NOT NULL
) STRICT;
CREATE INDEX chunk_by_document ON chunk (document);

-- One row for each chunk, apart from its text so that a search reads only vectors.
CREATE TABLE vector (
    chunk INTEGER PRIMARY KEY REFERENCES chunk ON DELETE CASCADE,
    model TEXT, -- Null until the chunk is embedded.
    data  BLOB  -- Little-endian f32, of length 1.
) STRICT;

CREATE VIRTUAL TABLE words USING fts5 (
    text,
    content = '',
    contentless_delete = 1,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
-- With the default of 1 MiB, a large document is written in many pieces, which are then merged.
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
CREATE TRIGGER forget_words AFTER DELETE ON chunk BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;

PRAGMA user_version = 1;
