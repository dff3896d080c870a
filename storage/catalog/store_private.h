/* The inside of a Store and a Snapshot, for catalog/, upkeep/ and store.c. */
#pragma once

#include "storage/db/writer.h"
#include "storage/objects/hash_cache.h"
#include "storage/objects/object_store.h"

struct Store {
    bool is_shared; /* with other servers; only store.c and upkeep/ ask */

    RandomName server; /* this one, in rows that others see */

    /* The layers below. */
    DataFolder *folder;
    Connections *connections;
    Writer *writer;
    ObjectStore *objects;
    HashCache *hashes;

    /* Each is private to the module of its name. */
    struct Holds *holds;
    struct FileUses *file_uses;
    struct KeyCache *key_cache;
    struct Usage *usage; /* NULL where the driver counts its own objects */

    _Atomic bool has_garbage; /* see store_take_garbage_notice */

    /* Of the housekeeping thread, which looks for what other servers have left. */
    int64_t garbage_check_due, removals_due, leftovers_due; /* on the monotonic clock */

    /* Of the thread that is writing: the names of objects that it may leave unreferenced. */
    GPtrArray *dropped;
};

struct Snapshot {
    struct Store *store;
    Db *db; /* a borrowed reader */
};
