#include "storage/catalog/fetch_refusals.h"

#include "storage/catalog/transaction.h"

/* A refusal is a row of `fetch_misses` with no tries. So is a deleted build-id, which is never due.
 */
#define NOT_DELETED "retry_at < 1 << 62"

bool store_note_refused_fetch(Store *store, const char *build_id, const char *kind,
                              GError **error) {
    db_run(store_begin_write(store),
           SQL("INSERT INTO fetch_misses VALUES (?, ?, 0, strftime('%s') + 600) ON CONFLICT"
               " DO UPDATE SET tries = 0, retry_at = excluded.retry_at WHERE " NOT_DELETED,
               sql_text(build_id), sql_text(kind)));
    return store_end_write(store, error);
}

bool store_forget_refused_fetches(Store *store, GError **error) {
    db_run(store_begin_write(store),
           SQL("DELETE FROM fetch_misses WHERE tries = 0 AND " NOT_DELETED));
    return store_end_write(store, error);
}
