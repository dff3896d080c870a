#include "storage/catalog/module_facts.h"

#include "decoder/model/module_facts.h"
#include "storage/db/store_private.h"

json_t *store_module_facts(Store *store, const char *id, const char *path) {
    g_autoptr(json_t) rows = store_read_rows(
        store,
        SQL("SELECT facts.value FROM profiles JOIN summaries ON profile = profiles.key,"
            " json_each(details, '$." MODULE_FACTS "') AS facts"
            " WHERE profiles.id = ? AND facts.key = ? AND facts.type = 'object'",
            sql_text(id), sql_text(path)),
        NULL);
    return json_array_size(rows) ? json_loads(row_text(json_array_get(rows, 0), "value"), 0, NULL)
                                 : NULL;
}
