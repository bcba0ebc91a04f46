/** The schema's history. A store's `user_version` counts the steps it has had: append steps, never edit one. */
export const MIGRATIONS: readonly string[] = [
  `
  -- A key is never used twice, so what a process remembers about one cannot apply to a later session.
  CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    titled_by_user INTEGER NOT NULL DEFAULT 0,
    source TEXT NOT NULL,
    scripted INTEGER NOT NULL,
    created_at NOT NULL,
    updated_at NOT NULL,
    last_seq INTEGER NOT NULL DEFAULT 0,
    loose_events INTEGER NOT NULL DEFAULT 0,
    loose_bytes INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE leases (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    owner TEXT NOT NULL,
    pid INTEGER NOT NULL,
    address TEXT,
    life_lock TEXT
  );
  -- A row is a run of events that ends at last_seq, as JSON lines: text while loose, a deflated blob once sealed.
  CREATE TABLE events (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    last_seq INTEGER NOT NULL,
    lines NOT NULL,
    UNIQUE (session, last_seq)
  );
  CREATE TABLE primers (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    bytes BLOB NOT NULL
  );
  CREATE INDEX primers_by_session ON primers (session);
  CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    size INTEGER NOT NULL,
    base INTEGER,
    depth INTEGER NOT NULL,
    recipe TEXT,
    literal BLOB NOT NULL
  );
  CREATE INDEX contents_by_session ON contents (session);
  -- Deleting a session scans this narrow table, which spares an index as large as the table itself.
  CREATE TABLE blobs (
    hash BLOB NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    content INTEGER NOT NULL,
    PRIMARY KEY (hash, session)
  ) WITHOUT ROWID;
  CREATE TABLE threads (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    UNIQUE (session, id, namespace)
  );
  -- Writes can arrive before their checkpoint, so either column may be null.
  CREATE TABLE checkpoints (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    id TEXT NOT NULL,
    state BLOB,
    writes BLOB,
    PRIMARY KEY (thread, id)
  ) WITHOUT ROWID;
  CREATE TABLE actions (id TEXT PRIMARY KEY, session_id TEXT, result TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE documents (scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (scope, key));
  `,
];
