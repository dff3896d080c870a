#include "storage/catalog/module_facts.h"

#include "decoder/model/module_facts.h"
#include "storage/catalog/snapshot.h"
#include "storage/catalog/transaction.h"
#include "storage/db/cursor.h"

json_t *store_module_facts(Store *store, const char *id, const char *path) {
    g_autoptr(Snapshot) snapshot = snapshot_open(store);
    g_auto(DbCursor) row =
        db_query(snapshot->db,
                 SQL("SELECT facts.value FROM profiles JOIN summaries ON profile = profiles.key,"
                     " json_each(details, '$." MODULE_FACTS "') AS facts"
                     " WHERE profiles.id = ? AND facts.key = ? AND facts.type = 'object'",
                     sql_text(id), sql_text(path)));
    json_t *facts = db_next(&row) ? json_loads(column_text(&row, 0), 0, NULL) : NULL;
    db_check(snapshot->db, NULL);
    return facts;
}
