#include "storage/db/schema.h"

#define OF_PROFILE "profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE"
#define SERIES_PART                                                                                \
    "key INTEGER PRIMARY KEY AUTOINCREMENT, service TEXT NOT NULL,\n"                              \
    "  object TEXT NOT NULL, window_start INTEGER NOT NULL, first INTEGER NOT NULL,\n"             \
    "  arrived INTEGER NOT NULL, bytes INTEGER NOT NULL, row_count INTEGER NOT NULL,\n"            \
    "  dictionary INTEGER NOT NULL, tag_sets INTEGER NOT NULL"
/* A backup's database has a rollback journal until it is first served. */
#define IS_UNSERVED_BACKUP "(SELECT journal_mode != 'wal' FROM pragma_journal_mode)"

/* Keys lead with the profile, so that adding one writes few pages. */
const char *const schema_scripts[NEWEST_FORMAT] = {
    /* The release that gave the folder each format. Older releases read it, so it never changes. */
    "CREATE TABLE formats (version INTEGER PRIMARY KEY, release TEXT NOT NULL);\n"

    /* A `hash` here is a secret's SHA-256. */
    "CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,\n"
    "  created INTEGER NOT NULL) WITHOUT ROWID;\n"
    "CREATE TABLE sessions (hash TEXT PRIMARY KEY, token TEXT NOT NULL, -- its hash\n"
    "  expires INTEGER NOT NULL) WITHOUT ROWID;\n"

    "CREATE TABLE profiles (\n"
    "  key INTEGER PRIMARY KEY AUTOINCREMENT,\n"
    "  id TEXT NOT NULL UNIQUE,\n"
    "  name TEXT NOT NULL,\n"
    "  note TEXT NOT NULL DEFAULT '',\n"
    "  pinned INTEGER NOT NULL DEFAULT 0,\n"
    "  time INTEGER NOT NULL, -- Unix seconds\n"
    "  uploaded INTEGER NOT NULL,\n"
    "  size INTEGER NOT NULL, -- bytes uploaded\n"
    "  has_original INTEGER NOT NULL,\n"
    "  original_form TEXT, -- 'new' until compression has been tried, then 'zstd' or 'plain'\n"
    "  connection_broke INTEGER NOT NULL,\n"
    "  uploader TEXT -- a token's name, here and below; NULL without one\n"
    ");\n"
    "CREATE INDEX profiles_by_time ON profiles (time, key);\n"
    "CREATE INDEX profiles_by_age ON profiles (uploaded) WHERE NOT pinned;\n"
    "CREATE INDEX originals_by_age ON profiles (uploaded) WHERE NOT pinned AND has_original;\n"
    "CREATE INDEX originals_to_compress ON profiles (size) WHERE original_form = 'new';\n"

    "CREATE TABLE labels (" OF_PROFILE ", name TEXT NOT NULL, value TEXT NOT NULL,\n"
    "  PRIMARY KEY (profile, name)) WITHOUT ROWID;\n"
    "CREATE INDEX labels_by_value ON labels (name, value);\n"

    /* A `hash` names a file in the data folder. */
    "CREATE TABLE symbols (build_id TEXT NOT NULL, kind TEXT NOT NULL, hash TEXT NOT NULL,\n"
    "  name TEXT NOT NULL, has_symbols INTEGER NOT NULL, has_dwarf INTEGER NOT NULL,\n"
    "  origin TEXT NOT NULL, added INTEGER NOT NULL, uploader TEXT,\n"
    "  PRIMARY KEY (build_id, kind)) WITHOUT ROWID;\n"
    "CREATE INDEX symbols_by_hash ON symbols (hash);\n"
    "CREATE TABLE attachments (" OF_PROFILE ", path TEXT NOT NULL,\n"
    "  inode INTEGER NOT NULL, -- 0 for any\n"
    "  role TEXT NOT NULL, build_id TEXT NOT NULL,\n"
    "  hash TEXT, -- NULL if the symbol store's file of that build-id is meant\n"
    "  uploader TEXT,\n"
    "  PRIMARY KEY (profile, path, inode, role, build_id)) WITHOUT ROWID;\n"
    "CREATE INDEX attachments_by_build_id ON attachments (build_id);\n"
    "CREATE INDEX attachments_by_hash ON attachments (hash);\n"
    "CREATE TABLE fetch_misses (build_id TEXT NOT NULL, kind TEXT NOT NULL,\n"
    "  tries INTEGER NOT NULL, retry_at INTEGER NOT NULL,\n"
    "  PRIMARY KEY (build_id, kind)) WITHOUT ROWID;\n"
    "CREATE TABLE refreshes (" OF_PROFILE " PRIMARY KEY,\n"
    "  requests INTEGER NOT NULL, may_worsen INTEGER NOT NULL);\n"

    /* The rest is derived from the original, and replaced when that is decoded again. */
    "CREATE TABLE summaries (" OF_PROFILE " PRIMARY KEY,\n"
    "  format TEXT NOT NULL, command TEXT NOT NULL, duration REAL NOT NULL, -- seconds\n"
    "  default_event TEXT NOT NULL, hottest TEXT, details TEXT NOT NULL, -- JSON\n"
    "  decoder_version INTEGER NOT NULL\n"
    ");\n"
    "CREATE TABLE events (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  name TEXT NOT NULL, recorded_name TEXT NOT NULL, unit TEXT NOT NULL,\n"
    "  samples INTEGER NOT NULL, weight INTEGER NOT NULL,\n"
    "  PRIMARY KEY (profile, position)) WITHOUT ROWID;\n"
    "CREATE TABLE threads (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  pid INTEGER NOT NULL, tid INTEGER NOT NULL, comm TEXT NOT NULL, samples INTEGER NOT NULL,\n"
    "  PRIMARY KEY (profile, position)) WITHOUT ROWID;\n"
    "CREATE TABLE modules (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  path TEXT NOT NULL, build_id TEXT, symbols TEXT,\n"
    "  samples INTEGER NOT NULL, unnamed_samples INTEGER NOT NULL,\n"
    "  cut_samples INTEGER NOT NULL, kind TEXT NOT NULL, has_executable INTEGER NOT NULL,\n"
    "  PRIMARY KEY (profile, position)) WITHOUT ROWID;\n"
    "CREATE TABLE warnings (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  code TEXT NOT NULL, message TEXT NOT NULL, fix TEXT NOT NULL,\n"
    "  module INTEGER NOT NULL, -- the position of the one whose file would cure it, or 0\n"
    "  PRIMARY KEY (profile, position)) WITHOUT ROWID;\n"
    "CREATE TABLE lookups (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  kind TEXT NOT NULL, path TEXT NOT NULL, build_id TEXT NOT NULL,\n"
    "  inode INTEGER NOT NULL, generation INTEGER NOT NULL,\n"
    "  hash TEXT, origin TEXT, -- of the symbol file that the decode used; NULL if it found none\n"
    "  PRIMARY KEY (profile, position)) WITHOUT ROWID;\n"
    "CREATE INDEX lookups_by_build_id ON lookups (build_id);\n"
    "CREATE INDEX lookups_by_hash ON lookups (hash);\n"
    "CREATE TABLE functions (key INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);\n"
    "CREATE TABLE function_totals (" OF_PROFILE ", event INTEGER NOT NULL, -- its position\n"
    "  function INTEGER NOT NULL, self INTEGER NOT NULL, total INTEGER NOT NULL,\n"
    "  PRIMARY KEY (profile, event, function)) WITHOUT ROWID;\n"
    "CREATE TABLE stacks (" OF_PROFILE " PRIMARY KEY, packed BLOB NOT NULL);\n"
    "CREATE TABLE sample_chunks (" OF_PROFILE ", position INTEGER NOT NULL,\n"
    "  packed BLOB NOT NULL, UNIQUE (profile, position));\n"
    "CREATE TABLE outlines (" OF_PROFILE " PRIMARY KEY, packed BLOB NOT NULL);\n"
    "CREATE TABLE first_views (" OF_PROFILE " PRIMARY KEY, packed BLOB NOT NULL);\n",

    /* Format 2. One row if the folder is a team's; `since` is the last profile from before that. */
    "CREATE TABLE team (since INTEGER NOT NULL);\n"
    "INSERT INTO team SELECT coalesce((SELECT max(key) FROM profiles), 0)\n"
    "  WHERE EXISTS (SELECT 1 FROM profiles WHERE uploader IS NOT NULL)\n"
    "  OR EXISTS (SELECT 1 FROM symbols WHERE uploader IS NOT NULL)\n"
    "  OR EXISTS (SELECT 1 FROM attachments WHERE uploader IS NOT NULL);\n"
    "ALTER TABLE tokens ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 1;\n"
    "ALTER TABLE tokens ADD COLUMN expires INTEGER NOT NULL DEFAULT 0;\n"
    "UPDATE tokens SET confirmed = 0 WHERE " IS_UNSERVED_BACKUP ";\n"
    "DELETE FROM sessions WHERE " IS_UNSERVED_BACKUP ";\n"

    /* Other copies of a stored file, such as stripped ones, that do not contradict it. */
    "CREATE TABLE symbol_variants (build_id TEXT NOT NULL, kind TEXT NOT NULL,\n"
    "  sha256 TEXT NOT NULL, PRIMARY KEY (build_id, kind, sha256),\n"
    "  FOREIGN KEY (build_id, kind) REFERENCES symbols ON DELETE CASCADE) WITHOUT ROWID;\n"

    /* The original's XXH3. NULL for one of format 1 that has not been read whole since. */
    "ALTER TABLE profiles ADD COLUMN checksum INTEGER;\n"

    /* The upload's `_event` and `_unit`, which a refresh needs too. Both are empty or neither. */
    "ALTER TABLE profiles ADD COLUMN given_event TEXT NOT NULL DEFAULT '';\n"
    "ALTER TABLE profiles ADD COLUMN given_unit TEXT NOT NULL DEFAULT '';\n"

    /* Originals, by id, and symbol files, by hash, that were deleted and may still be stored. */
    "CREATE TABLE removals (name TEXT PRIMARY KEY) WITHOUT ROWID;\n"

    /* Format 1 left deleted text in the file's free space. The row goes once that is erased. */
    "CREATE TABLE unerased (format INTEGER PRIMARY KEY);\n"
    "INSERT INTO unerased SELECT version FROM formats;\n"

    /* `added` is now when a file was last sent or used, and format 1 did not note uses. */
    "UPDATE symbols SET added = strftime('%s');\n"

    "DROP INDEX lookups_by_hash;\n"
    "CREATE INDEX lookups_by_hash ON lookups (hash, build_id, kind);\n"

    /* An index serves only the statements that spell its condition alike. */
    "DROP INDEX profiles_by_age;\n"
    "CREATE INDEX profiles_by_age ON profiles (uploaded) WHERE pinned = 0;\n"
    "DROP INDEX originals_by_age;\n"
    "CREATE INDEX originals_by_age ON profiles (uploaded) WHERE pinned = 0 AND has_original = 1;\n"

    /* The queue is taken in the order of its profiles' `time`. */
    "ALTER TABLE refreshes ADD COLUMN profile_time INTEGER NOT NULL DEFAULT 0;\n"
    "UPDATE refreshes SET profile_time = (SELECT time FROM profiles WHERE key = profile);\n"
    "CREATE INDEX refreshes_by_time ON refreshes (profile_time);\n"

    /* Background jobs in progress, and refreshes that a client holds back. */
    "CREATE TABLE leases (job TEXT PRIMARY KEY, holder TEXT NOT NULL,\n"
    "  expires INTEGER NOT NULL) WITHOUT ROWID;\n"

    /* The objects that each server's decodes and backups are using. */
    "CREATE TABLE holds (name TEXT NOT NULL, server TEXT NOT NULL, count INTEGER NOT NULL,\n"
    "  expires INTEGER NOT NULL, PRIMARY KEY (name, server)) WITHOUT ROWID;\n"

    /* See changes.h, repair.h, damage.h, usage.h and export_links.h in storage/catalog/. */
    "CREATE TABLE changes (kind TEXT NOT NULL, serial INTEGER NOT NULL, subject TEXT NOT NULL,\n"
    "  PRIMARY KEY (kind, serial)) WITHOUT ROWID;\n"
    "CREATE TABLE lost_originals (checksum INTEGER NOT NULL PRIMARY KEY) WITHOUT ROWID;\n"
    "CREATE TABLE lost_objects (name TEXT PRIMARY KEY) WITHOUT ROWID;\n"
    "CREATE TABLE object_sizes (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;\n"
    "CREATE TABLE export_links (hash TEXT PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;\n"

    /* See storage/catalog/object_keys.h. `due` is in Unix seconds, and NULL for a current key. */
    "CREATE TABLE object_keys (key TEXT PRIMARY KEY, hash TEXT NOT NULL, state TEXT NOT NULL,\n"
    "  due INTEGER) WITHOUT ROWID;\n"
    "CREATE INDEX object_keys_by_hash ON object_keys (hash);\n"
    "CREATE INDEX object_keys_by_due ON object_keys (due);\n"

    /* See storage/upkeep/shared_uploads.h. */
    "CREATE TABLE uploads (id TEXT PRIMARY KEY, server TEXT NOT NULL, name TEXT NOT NULL,\n"
    "  key_hash TEXT NOT NULL, bytes INTEGER NOT NULL, samples INTEGER NOT NULL,\n"
    "  state TEXT NOT NULL, seen INTEGER NOT NULL) WITHOUT ROWID;\n"

    /* Series; see storage/series/. Times are Unix milliseconds. Blocks hold these tables' keys, so
     * none is used twice. */
    "CREATE TABLE label_sets (key INTEGER PRIMARY KEY AUTOINCREMENT, service TEXT NOT NULL,\n"
    "  labels TEXT NOT NULL UNIQUE);\n"
    "CREATE INDEX label_sets_by_service ON label_sets (service);\n"
    "CREATE TABLE series_events (key INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,\n"
    "  unit TEXT NOT NULL, is_level INTEGER NOT NULL, UNIQUE (name, unit, is_level));\n"
    "CREATE TABLE series (label_set INTEGER NOT NULL, event INTEGER NOT NULL,\n"
    "  period INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, -- slices' starts\n"
    "  gap INTEGER NOT NULL, -- before the last\n"
    "  ended INTEGER NOT NULL, arrived INTEGER NOT NULL,\n"
    "  PRIMARY KEY (label_set, event)) WITHOUT ROWID;\n"
    "CREATE INDEX series_by_end ON series (ended);\n"
    "CREATE TABLE series_digests (start INTEGER NOT NULL, -- 0 if the sender gave an id\n"
    "  label_set INTEGER NOT NULL, digest INTEGER NOT NULL,\n"
    "  PRIMARY KEY (start, label_set, digest)) WITHOUT ROWID;\n"
    "CREATE TABLE series_level_spans (label_set INTEGER NOT NULL, event INTEGER NOT NULL,\n"
    "  start INTEGER NOT NULL, ended INTEGER NOT NULL, -- Unix seconds\n"
    "  PRIMARY KEY (label_set, event, start)) WITHOUT ROWID;\n"
    "CREATE TABLE series_log (" SERIES_PART ",\n"
    "  is_continued INTEGER NOT NULL, label_set INTEGER NOT NULL, position INTEGER NOT NULL,\n"
    "  length INTEGER NOT NULL, totals TEXT NOT NULL);\n"
    "CREATE INDEX series_log_by_window ON series_log (service, window_start, arrived, bytes);\n"
    "CREATE INDEX series_log_by_object ON series_log (object);\n"
    "CREATE TABLE series_blocks (" SERIES_PART ",\n"
    "  tier INTEGER NOT NULL, is_rolled_up INTEGER NOT NULL,\n"
    "  is_settled INTEGER NOT NULL DEFAULT 0);\n"
    "CREATE INDEX series_blocks_by_window ON series_blocks (service, tier, window_start);\n"
    "CREATE INDEX series_blocks_by_object ON series_blocks (object);\n"
    "CREATE INDEX series_blocks_by_age ON series_blocks (tier, first);\n"
    "CREATE INDEX series_blocks_unsettled ON series_blocks (service, tier, window_start)\n"
    "  WHERE is_settled = 0;\n"
    "CREATE TABLE series_garbage (object TEXT PRIMARY KEY,\n"
    "  since INTEGER NOT NULL -- Unix seconds\n"
    ") WITHOUT ROWID;\n"
    "CREATE TABLE series_horizons (expired INTEGER NOT NULL, thinned INTEGER NOT NULL);\n"
    "INSERT INTO series_horizons VALUES (0, 0);\n"
    "CREATE TABLE series_counts (service TEXT PRIMARY KEY, active INTEGER NOT NULL,\n"
    "  counted INTEGER NOT NULL) WITHOUT ROWID;\n"

    /* See storage/catalog/series_builds.h. */
    "CREATE TABLE series_builds (build_id TEXT NOT NULL, service TEXT NOT NULL,\n"
    "  path TEXT NOT NULL, samples INTEGER NOT NULL, ended INTEGER NOT NULL,\n"
    "  has_symbols INTEGER NOT NULL DEFAULT 0, checked INTEGER NOT NULL DEFAULT 0, -- seconds\n"
    "  requests INTEGER NOT NULL DEFAULT 1, PRIMARY KEY (build_id, service)) WITHOUT ROWID;\n"
    "CREATE INDEX series_builds_due ON series_builds (checked) WHERE requests > 0;\n"
    "CREATE TABLE series_lookups (needed_by TEXT NOT NULL, build_id TEXT NOT NULL,\n"
    "  kind TEXT NOT NULL, path TEXT NOT NULL,\n"
    "  hash TEXT, origin TEXT, -- of the copy of a host's file; NULL if there is none\n"
    "  PRIMARY KEY (needed_by, build_id, kind)) WITHOUT ROWID;\n"
    "CREATE INDEX series_lookups_by_build_id ON series_lookups (build_id);\n"
    "CREATE INDEX series_lookups_by_hash ON series_lookups (hash);\n"

    /* See storage/catalog/build_sources.h. */
    "CREATE TABLE build_sources (build_id TEXT NOT NULL, path TEXT NOT NULL,\n"
    "  hash TEXT, origin TEXT, uploader TEXT, -- NULL if it was deleted or could not be fetched\n"
    "  added INTEGER NOT NULL, tries INTEGER NOT NULL, retry_at INTEGER NOT NULL,\n"
    "  PRIMARY KEY (build_id, path)) WITHOUT ROWID;\n"
    "CREATE INDEX build_sources_by_hash ON build_sources (hash);\n"

    /* See storage/catalog/dwarf_indexes.h. `supplement` is empty if there is none. */
    "CREATE TABLE dwarf_indexes (file TEXT NOT NULL, supplement TEXT NOT NULL,\n"
    "  indexer TEXT NOT NULL, file_size INTEGER NOT NULL, hash TEXT NOT NULL,\n"
    "  added INTEGER NOT NULL, PRIMARY KEY (file, supplement, indexer)) WITHOUT ROWID;\n"
    "CREATE INDEX dwarf_indexes_by_supplement ON dwarf_indexes (supplement);\n"
    "CREATE INDEX dwarf_indexes_by_size ON dwarf_indexes (file_size);\n"
    "CREATE INDEX dwarf_indexes_by_hash ON dwarf_indexes (hash);\n"

    /* The key of the name's family, if that is another name. */
    "ALTER TABLE functions ADD COLUMN family INTEGER;\n"

    /* See storage/catalog/packed_totals.h. Format 1's are computed again. They hold no text, and
     * zeroing their pages would need as much room again in the log. */
    "PRAGMA secure_delete = FAST; DROP TABLE function_totals; PRAGMA secure_delete = ON;\n"
    "CREATE TABLE function_totals (" OF_PROFILE ", event INTEGER NOT NULL, -- its position\n"
    "  first_function INTEGER NOT NULL, packed BLOB NOT NULL,\n"
    "  PRIMARY KEY (profile, event, first_function)) WITHOUT ROWID;\n"

    /* The FAMILY_RULES_VERSION of each profile's function_totals. Format 1's have no row. */
    "CREATE TABLE totals_versions (" OF_PROFILE " PRIMARY KEY, version INTEGER NOT NULL);\n",
};
