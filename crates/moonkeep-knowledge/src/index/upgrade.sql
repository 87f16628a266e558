-- Turns format 1 into format 2. The table of words is then filled from the chunks.

ALTER TABLE document ADD source TEXT; -- The file that it came from, with its links resolved.
ALTER TABLE document ADD digest BLOB; -- The SHA-256 of that file.
ALTER TABLE chunk ADD page INTEGER;
ALTER TABLE chunk ADD heading TEXT;

-- One row, which each change of the vectors sets anew, so that a copy in memory knows it is stale.
CREATE TABLE generation (value INTEGER NOT NULL) STRICT;
INSERT INTO generation VALUES (random());

-- The words are cut and folded before they get here, so this tokenizer only splits at spaces.
DROP TABLE words;
CREATE VIRTUAL TABLE words USING fts5 (
    word,
    stem,
    ending,
    content = '',
    contentless_delete = 1,
    tokenize = "ascii tokenchars '~+#.-'"
);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);

PRAGMA user_version = 2;
