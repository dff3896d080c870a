#include "storage/catalog/census.h"

#include <sys/statvfs.h>

#include "decoder/base/error.h"
#include "storage/db/store_private.h"

bool store_take_census(Store *store, Census *census, GError **error) {
    struct statvfs disk;
    if (fstatvfs(store->folder, &disk) != 0)
        return fail_errno(error, "cannot ask the data folder's file system");
    Db *db = store_borrow_reader(store);
    *census = (Census){
        .profiles = (uint64_t)db_integer(db, SQL("SELECT count(*) FROM profiles")),
        .refreshes = (uint64_t)db_integer(db, SQL("SELECT count(*) FROM refreshes")),
        .symbols = (uint64_t)db_integer(db, SQL("SELECT count(DISTINCT build_id) FROM symbols")),
        .database_bytes = (uint64_t)store->database_bytes,
        .file_bytes = (uint64_t)store->file_bytes,
        .free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize,
    };
    bool sound = db_check(db, error);
    store_return_reader(store, db);
    return sound;
}
