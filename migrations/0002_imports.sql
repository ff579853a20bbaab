-- An import's rows are in its Durable Object. What they led to is here, and commits with the links.
CREATE TABLE imports (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  status TEXT NOT NULL,
  -- A slice that may no longer commit sets this to NULL, which undoes its batch.
  next_slice INTEGER NOT NULL,
  -- NULL for the operator.
  key_id TEXT,
  -- What was learnt from the file. It never changes.
  setup TEXT NOT NULL,
  tally TEXT NOT NULL,
  error TEXT,
  paused_until INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX imports_by_tenant ON imports (tenant, id);
CREATE INDEX imports_by_status ON imports (status, updated_at);

-- Each slice's failed rows, as a JSON string of CSV with no password in it.
CREATE TABLE import_failures (
  import TEXT NOT NULL,
  slice INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  csv TEXT NOT NULL,
  PRIMARY KEY (import, slice)
) STRICT;

-- The link that was made for a row with no slug, so that the same row does not make another.
CREATE TABLE imported_urls (
  tenant TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (tenant, fingerprint)
) STRICT, WITHOUT ROWID;

-- One row: the rows that imports have written today.
CREATE TABLE import_budget (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  day INTEGER NOT NULL DEFAULT 0,
  rows_written INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO import_budget (id) VALUES (1);
