#include "storage/catalog/catalog.h"

#include <sys/statvfs.h>

#include "decoder/base/error.h"
#include "storage/catalog/store_private.h"

int store_scratch_file(Store *store, GError **error) {
    return data_folder_scratch_file(store->folder, error);
}

char *store_path_of(const Store *store, const char *name) {
    return g_build_filename(store->folder->path, name, NULL);
}

bool store_measure_disk(Store *store, DiskUsage *usage, GError **error) {
    const DataFolder *folder = store->folder;
    struct statvfs disk;
    if (fstatvfs(folder->root, &disk) != 0)
        return fail_errno(error, "cannot ask the data folder's file system");
    *usage = (DiskUsage){space_database_bytes(folder->space), space_file_bytes(folder->space),
                         (uint64_t)disk.f_bavail * disk.f_frsize};
    return true;
}
