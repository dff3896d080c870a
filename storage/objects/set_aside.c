#include "storage/objects/set_aside.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "decoder/base/fd.h"
#include "storage/db/store_private.h"

static int open_folder(const Store *store) {
    return openat(store->folder, SET_ASIDE_NAME, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool set_aside(Store *store, int folder, const char *name) {
    if (mkdirat(store->folder, SET_ASIDE_NAME, 0700) != 0 && errno != EEXIST)
        return false;
    g_auto(Fd) aside = open_folder(store);
    g_autoptr(GString) unused = g_string_new(name);
    for (unsigned copy = 1; faccessat(aside, unused->str, F_OK, AT_SYMLINK_NOFOLLOW) == 0; copy++)
        g_string_printf(unused, "%s.%u", name, copy);
    return renameat(folder, name, aside, unused->str) == 0;
}

bool set_aside_take_back(Store *store, int folder, const char *name) {
    g_auto(Fd) aside = open_folder(store);
    return aside >= 0 && renameat(aside, name, folder, name) == 0;
}

unsigned set_aside_measure(Store *store) {
    g_auto(Fd) aside = open_folder(store);
    g_autoptr(GPtrArray) names = folder_names(aside);
    uint64_t bytes = 0;
    for (unsigned i = 0; i < names->len; i++) {
        struct stat file;
        if (fstatat(aside, names->pdata[i], &file, 0) == 0)
            bytes += (uint64_t)file.st_size;
    }
    store->set_aside_bytes = bytes;
    return names->len;
}
