#include "storage/catalog/files.h"

#include <errno.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/damage.h"
#include "storage/catalog/file_uses.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/object_keys.h"
#include "storage/catalog/repair.h"
#include "storage/catalog/transaction.h"

#define CANNOT_KEEP "cannot keep a symbol file"

/* Any other failure means that the file is missing, or as good as missing. */
static void pass_on_outage(const GError *failure, GError **error) {
    if (failure->code == ERROR_BUSY)
        g_propagate_error(error, g_error_copy(failure));
}

uint64_t store_file_size(Store *store, const FileHash *hash, GError **error) {
    uint64_t size = 0;
    g_autoptr(GError) failure = NULL;
    if (object_keys_measure_file(store, hash->hex, &size, &failure))
        return size;
    pass_on_outage(failure, error);
    return 0;
}

void store_release_file(Store *store, const FileHash *hash) {
    holds_release(store, (const char *[]){hash->hex}, 1);
}

/* The hold comes first: a file that is there after it stays. */
bool store_hold_file(Store *store, const FileHash *hash) {
    if (!holds_take(store, hash->hex, NULL))
        return false;
    if (object_keys_measure_file(store, hash->hex, &(uint64_t){0}, NULL))
        return true;
    store_release_file(store, hash);
    return false;
}

/* It differs from the identity of a file that is being kept, even if the two are one file. */
static char *stored_identity(const struct stat *file) {
    g_autofree char *identity = file_identity(file);
    return g_strconcat("stored ", identity, NULL);
}

typedef enum {
    CONTENT_INTACT,
    CONTENT_UNUSABLE,
    CONTENT_BAD_COPY, /* the object itself may be sound */
} Content;

static Content hash_content(Store *store, const char *key, int fd, off_t size,
                            const FileHash *hash) {
    FileHash found;
    bool is_read = file_copy_and_hash(fd, size, -1, &found);
    if (is_read && g_str_equal(found.hex, hash->hex))
        return CONTENT_INTACT;
    if (!is_read && errno != EIO)
        return CONTENT_UNUSABLE;
    return damage_mark(store, key, fd, is_read ? "its SHA-256 is wrong" : g_strerror(EIO))
               ? CONTENT_UNUSABLE
               : CONTENT_BAD_COPY;
}

static Content check_content(Store *store, const char *key, int fd, const FileHash *hash,
                             bool trusts_cache) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return CONTENT_UNUSABLE;
    g_autofree char *identity = stored_identity(&file);
    FileHash known = hash_cache_lock(store->hashes, identity);
    Content content = trusts_cache && g_str_equal(known.hex, hash->hex)
                          ? CONTENT_INTACT
                          : hash_content(store, key, fd, file.st_size, hash);
    hash_cache_unlock(store->hashes, identity, content == CONTENT_INTACT ? hash : NULL);
    return content;
}

static int open_checked(Store *store, const FileHash *hash, bool trusts_cache, GError **error) {
    if (!hash->hex[0])
        return -1;
    ObjectKey key;
    for (int attempt = 0; attempt < 2; attempt++) {
        g_autoptr(GError) failure = NULL;
        g_auto(Fd) fd = object_keys_find_file(store, hash->hex, &key, &failure)
                            ? objects_open(store->objects, key.text, &failure)
                            : -1;
        if (fd < 0) {
            pass_on_outage(failure, error);
            return -1;
        }
        Content content = check_content(store, key.text, fd, hash, trusts_cache);
        if (content != CONTENT_BAD_COPY)
            return content == CONTENT_INTACT ? g_steal_fd(&fd) : -1;
    }
    error_set(error, ERROR_BUSY, "%s is damaged, and cannot be marked so for now", key.text);
    return -1;
}

static int open_or_note_loss(Store *store, const FileHash *hash, bool trusts_cache,
                             GError **error) {
    GError *failure = NULL;
    int fd = open_checked(store, hash, trusts_cache, &failure);
    if (failure)
        g_propagate_error(error, failure);
    else if (fd < 0)
        damage_note_lost_file(store, hash->hex);
    return fd;
}

int store_verify_file(Store *store, const FileHash *hash, GError **error) {
    return open_or_note_loss(store, hash, false, error);
}

int store_open_file(Store *store, const FileHash *hash, GError **error) {
    int fd = open_or_note_loss(store, hash, true, error);
    if (fd >= 0)
        file_uses_note(store->file_uses, hash->hex);
    return fd;
}

static bool hold_if_intact(Store *store, const FileHash *hash) {
    if (!store_hold_file(store, hash))
        return false;
    g_auto(Fd) fd = open_checked(store, hash, true, NULL);
    if (fd >= 0 && repair_file_users(store, hash, false, NULL))
        return true;
    store_release_file(store, hash);
    return false;
}

/* Spares the first use of a new file from reading it again. */
static void remember_stored(Store *store, int fd, const FileHash *hash) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return;
    g_autofree char *identity = stored_identity(&file);
    hash_cache_lock(store->hashes, identity);
    hash_cache_unlock(store->hashes, identity, hash);
}

/* `total` is what shared stores hold with the file. It counts at once, since the upload may have
 * more files, and the next measuring may be seconds away. */
static bool put_held(Store *store, StagedFile *copy, const FileHash *hash, uint64_t total,
                     GError **error) {
    GError *failure = NULL;
    /* This marks a damaged one, so that the copy takes its place. */
    g_auto(Fd) stored = open_checked(store, hash, true, &failure);
    if (stored < 0 && failure) {
        g_propagate_error(error, failure);
        return false;
    }
    PutResult result = object_keys_put_file(store, hash->hex, copy, error);
    if (result == PUT_STORED)
        remember_stored(store, copy->fd, hash);
    if (result == PUT_STORED && store->is_shared)
        space_raise_shared_bytes(store->folder->space, total);
    return result != PUT_FAILED && repair_file_users(store, hash, result == PUT_STORED, error);
}

/* Clears `copy`. */
static bool copy_in(Store *store, StagedFile *copy, int fd, off_t size, FileHash *hash,
                    GError **error) {
    bool is_copied =
        (staged_file_create(copy, 0400) && file_copy_and_hash(fd, size, copy->fd, hash)) ||
        fail_errno(error, CANNOT_KEEP);
    uint64_t total = space_shared_bytes(store->folder->space) + (uint64_t)size;
    bool is_held = is_copied && holds_take_to_store(store, hash->hex, (uint64_t)size, error);
    bool is_kept = is_held && put_held(store, copy, hash, total, error);
    staged_file_clear(copy);
    if (is_copied && !is_kept)
        g_prefix_error(error, CANNOT_KEEP ": ");
    if (is_held && !is_kept)
        store_release_file(store, hash);
    return is_kept;
}

/* One that is there already takes no room, so the limit does not refuse it. */
static bool keep(Store *store, int fd, off_t size, FileHash *hash, GError **error) {
    g_autoptr(GError) refusal = NULL;
    StagedFile copy = staged_file_new(store->folder);
    if (staged_file_claim(&copy, (uint64_t)size, &refusal))
        return copy_in(store, &copy, fd, size, hash, error);
    if (file_copy_and_hash(fd, size, -1, hash) && hold_if_intact(store, hash))
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

/* A file of the size of an indexed one is most likely that, so a copy of it would be wasted. */
static void hash_if_indexed(Store *store, int fd, off_t size, FileHash *hash) {
    g_autoptr(json_t) rows = store_read_rows(
        store, SQL("SELECT file FROM dwarf_indexes WHERE file_size = ? LIMIT 1", sql_int(size)),
        NULL);
    if (json_array_size(rows) && !file_copy_and_hash(fd, size, -1, hash))
        *hash = (FileHash){0};
}

bool store_keep_file(Store *store, int fd, FileAge age, FileHash *hash, GError **error) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail_errno(error, "cannot read a symbol file");
    if (age == FILE_IS_FRESH)
        return keep(store, fd, file.st_size, hash, error);

    g_autofree char *identity = file_identity(&file);
    *hash = hash_cache_lock(store->hashes, identity);
    if (!hash->hex[0])
        hash_if_indexed(store, fd, file.st_size, hash);
    bool kept =
        (hash->hex[0] && hold_if_intact(store, hash)) || keep(store, fd, file.st_size, hash, error);
    hash_cache_unlock(store->hashes, identity, kept ? hash : NULL);
    return kept;
}

bool store_hold_small_file(Store *store, int fd, FileHash *hash) {
    enum {
        LARGEST_SMALL_FILE = 8 << 20
    };
    struct stat file;
    if (objects_are_remote(store->objects) || fstat(fd, &file) != 0 ||
        file.st_size > LARGEST_SMALL_FILE)
        return false;
    g_autofree char *identity = file_identity(&file);
    *hash = hash_cache_peek(store->hashes, identity);
    /* A hold is a write, which may wait for the disk, so it is not tried for a missing file. */
    return hash->hex[0] && store_file_size(store, hash, NULL) && hold_if_intact(store, hash);
}

bool store_hash_file(Store *store, int fd, FileHash *hash) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return false;
    g_autofree char *as_stored = stored_identity(&file), *identity = file_identity(&file);
    *hash = hash_cache_lock(store->hashes, as_stored);
    hash_cache_unlock(store->hashes, as_stored, hash->hex[0] ? hash : NULL);
    if (hash->hex[0])
        return true;
    *hash = hash_cache_lock(store->hashes, identity);
    bool is_known = hash->hex[0] || file_copy_and_hash(fd, file.st_size, -1, hash);
    hash_cache_unlock(store->hashes, identity, is_known ? hash : NULL);
    return is_known;
}
