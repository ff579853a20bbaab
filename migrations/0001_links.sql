-- Times are milliseconds since 1970. There are no triggers, which remote migrations trip on,
-- and no virtual tables, which `wrangler d1 export` refuses. No text holds a line break: that
-- export damages text that has both one and a backslash.

-- Always empty. A batch is undone only by an error, so a guard inserts here to raise one.
CREATE TABLE guards (
  unchanged INTEGER CONSTRAINT read_is_stale CHECK (unchanged)
) STRICT;

CREATE TABLE tenants (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  suspended INTEGER NOT NULL DEFAULT 0,
  link_quota INTEGER,
  link_count INTEGER NOT NULL DEFAULT 0,
  -- Links numbered below this have records that `suspended` has yet to reach.
  restamp_below INTEGER,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX tenants_by_name ON tenants (name COLLATE NOCASE);
CREATE INDEX tenants_restamping ON tenants (id) WHERE restamp_below IS NOT NULL;
INSERT INTO tenants (id, name, created_at)
VALUES ('default', 'Default', CAST(strftime('%s', 'now') AS INTEGER) * 1000);

CREATE TABLE api_keys (
  hash TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  hint TEXT NOT NULL,
  scopes TEXT NOT NULL,
  expires_at INTEGER,
  last_used_day INTEGER,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX api_keys_by_tenant ON api_keys (tenant, id);

CREATE TABLE sign_ins (
  hash TEXT PRIMARY KEY,
  -- The hash of the key that signed in, or '' for the operator.
  key_hash TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sign_ins_by_key ON sign_ins (key_hash);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);

-- A domain's settings are its record, `domain:{host}`.
CREATE TABLE domains (
  host TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  link_count INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX domains_by_tenant ON domains (tenant, host);

CREATE TABLE links (
  tenant TEXT NOT NULL,
  number INTEGER NOT NULL,
  version INTEGER NOT NULL,
  -- These six repeat parts of `doc` in the form that queries need.
  state TEXT NOT NULL,
  domain TEXT,
  starts_at INTEGER,
  expires_at INTEGER,
  search TEXT NOT NULL,
  keys TEXT NOT NULL,
  -- The write that made this version: its id, author, action and time.
  change TEXT NOT NULL,
  -- Apart from `doc`, so that it is never copied into history.
  password_hash TEXT,
  doc TEXT NOT NULL,
  PRIMARY KEY (tenant, number)
) STRICT, WITHOUT ROWID;

-- Versions that were replaced. The newest is in `links`, so a create writes nothing here.
CREATE TABLE link_history (
  tenant TEXT NOT NULL,
  number INTEGER NOT NULL,
  version INTEGER NOT NULL,
  change TEXT NOT NULL,
  doc TEXT NOT NULL,
  PRIMARY KEY (tenant, number, version)
) STRICT, WITHOUT ROWID;

-- Deleted links keep their rows here, so that a rename reaches them too.
CREATE TABLE link_tags (
  tenant TEXT NOT NULL,
  tag TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (tenant, tag, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE tags (
  tenant TEXT NOT NULL,
  tag TEXT NOT NULL,
  link_count INTEGER NOT NULL,
  PRIMARY KEY (tenant, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_name ON tags (tenant, tag COLLATE NOCASE);

CREATE TABLE idempotency_keys (
  tenant TEXT NOT NULL,
  key TEXT NOT NULL,
  fingerprint TEXT NOT NULL,
  outcomes TEXT NOT NULL,
  expires_at INTEGER NOT NULL,
  PRIMARY KEY (tenant, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

-- Each KV entry, ready-made. Rows are never deleted: a dead key holds a tombstone.
CREATE TABLE records (
  key TEXT PRIMARY KEY,
  revision INTEGER NOT NULL,
  -- When the latest writer of this key set out. NULL once KV has been seen to hold the entry.
  dirty_at INTEGER,
  lane INTEGER NOT NULL,
  metadata TEXT NOT NULL,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX records_dirty ON records (lane, dirty_at) WHERE dirty_at IS NOT NULL;

-- One row: the day's budgets, and where the sweep stands.
CREATE TABLE projection (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  spare_day INTEGER NOT NULL DEFAULT 0,
  spare_writes INTEGER NOT NULL DEFAULT 0,
  withdrawn_day INTEGER NOT NULL DEFAULT 0,
  withdrawn INTEGER NOT NULL DEFAULT 0,
  capped_until INTEGER NOT NULL DEFAULT 0,
  sweep TEXT NOT NULL DEFAULT '{}'
) STRICT;
INSERT INTO projection (id) VALUES (1);
