#include "storage/db/erasure.h"

#include "storage/db/space.h"
#include "storage/db/store_private.h"

void store_erase_old_text(Store *store) {
    g_autoptr(json_t) unerased = store_read_rows(store, SQL("SELECT format FROM unerased"), NULL);
    if (!json_array_size(unerased))
        return;
    if (!space_has_room(store, 2 * store->database_bytes)) { /* a scratch copy, and the log */
        store_log("text that an older release deleted is still in " DATABASE_NAME
                  "; it is erased at the first start with twice that file's size free");
        return;
    }
    store_log("rewriting " DATABASE_NAME " once, to erase text that an older release deleted");
    g_autofree char *folder = g_path_get_dirname(store->database_path);
    g_autofree char *incoming = g_build_filename(folder, "incoming", NULL);
    sqlite3_temp_directory = incoming; /* no other thread runs yet */
    db_script(store->writer, "VACUUM");
    sqlite3_temp_directory = NULL;
    db_run(store_begin_write(store), SQL("DELETE FROM unerased"));
    g_autoptr(GError) error = NULL;
    if (!store_end_write(store, &error))
        store_log("cannot rewrite " DATABASE_NAME ": %s", error->message);
    db_empty_log(store->writer);
}
