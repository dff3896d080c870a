#include "storage/objects/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/catalog/damage.h"
#include "storage/catalog/repair.h"
#include "storage/db/space.h"
#include "storage/db/store_private.h"
#include "storage/objects/file_hash.h"

enum {
    MAX_REMEMBERED = 4096
};

static unsigned *holds_on(Store *store, const char *hash) {
    unsigned *holds = g_hash_table_lookup(store->held_files, hash);
    if (!holds)
        g_hash_table_insert(store->held_files, g_strdup(hash), holds = g_new0(unsigned, 1));
    return holds;
}

static void hold(Store *store, const char *hash) {
    pthread_mutex_lock(&store->files_lock);
    ++*holds_on(store, hash);
    pthread_mutex_unlock(&store->files_lock);
}

static bool exists(const Store *store, const FileHash *hash) {
    return faccessat(store->files, hash->hex, F_OK, 0) == 0;
}

bool store_hold_file(Store *store, const FileHash *hash) {
    hold(store, hash->hex);
    if (exists(store, hash))
        return true;
    store_release_file(store, hash);
    return false;
}

static void remove_or_spare(Store *store, const FileHash *hash) {
    if (store->backups)
        json_array_append_new(store->spared_files, json_pack("{ss}", "hash", hash->hex));
    else
        space_unlink(store, store->files, hash->hex);
    damage_discard(store, store->files, hash->hex);
}

/* Whoever adds a reference holds the file until that is committed, so with the last hold gone and
 * the lock taken, what the database says is final. */
void store_release_file(Store *store, const FileHash *hash) {
    pthread_mutex_lock(&store->files_lock);
    if (--*holds_on(store, hash->hex) == 0) {
        g_hash_table_remove(store->held_files, hash->hex);
        Db *db = store_borrow_reader(store);
        if (!db_integer(db, SQL(IS_FILE_WANTED, sql_text(hash->hex))) && !db->error)
            remove_or_spare(store, hash);
        store_return_reader(store, db);
    }
    pthread_mutex_unlock(&store->files_lock);
}

FileHash file_hash_of(const json_t *row) {
    FileHash hash = {0};
    g_strlcpy(hash.hex, row_text(row, "hash"), sizeof hash.hex);
    return hash;
}

void store_collect_files(Store *store, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        FileHash hash = file_hash_of(json_array_get(rows, i));
        if (!hash.hex[0])
            continue;
        hold(store, hash.hex);
        store_release_file(store, &hash);
    }
}

/* Waits for any other thread that is reading this file, as two copies may not fit on the disk.
 * Gives the file's hash, if that is known. */
static FileHash claim(Store *store, char *identity) {
    pthread_mutex_lock(&store->files_lock);
    while (g_hash_table_contains(store->claimed_files, identity))
        pthread_cond_wait(&store->claim_ended, &store->files_lock);
    g_hash_table_add(store->claimed_files, identity);
    const FileHash *known = g_hash_table_lookup(store->known_files, identity);
    FileHash hash = known ? *known : (FileHash){0};
    pthread_mutex_unlock(&store->files_lock);
    return hash;
}

static void end_claim(Store *store, const char *identity, const FileHash *kept) {
    pthread_mutex_lock(&store->files_lock);
    if (g_hash_table_size(store->known_files) >= MAX_REMEMBERED)
        g_hash_table_remove_all(store->known_files);
    if (kept)
        g_hash_table_insert(store->known_files, g_strdup(identity), g_memdup2(kept, sizeof *kept));
    g_hash_table_remove(store->claimed_files, identity);
    pthread_cond_broadcast(&store->claim_ended);
    pthread_mutex_unlock(&store->files_lock);
}

/* Unlike that of a file which is being kept, even if the two are one file. */
static char *stored_identity(const struct stat *file) {
    g_autofree char *identity = file_identity(file);
    return g_strconcat("stored ", identity, NULL);
}

static bool check_content(Store *store, int fd, off_t size, const FileHash *hash) {
    FileHash found;
    bool is_read = file_copy_and_hash(fd, size, -1, &found);
    if (is_read && g_str_equal(found.hex, hash->hex))
        return true;
    if (is_read || errno == EIO)
        damage_mark(store, store->files, hash->hex, fd,
                    is_read ? "its SHA-256 is wrong" : g_strerror(EIO));
    return false;
}

int store_open_checked(Store *store, const FileHash *hash, FileCheck check) {
    g_auto(Fd) fd = openat(store->files, hash->hex, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return -1;
    g_autofree char *identity = stored_identity(&file);
    FileHash known = claim(store, identity);
    bool is_whole = (check == CHECK_ONCE && g_str_equal(known.hex, hash->hex)) ||
                    check_content(store, fd, file.st_size, hash);
    end_claim(store, identity, is_whole ? hash : NULL);
    return is_whole ? g_steal_fd(&fd) : -1;
}

int store_open_file(Store *store, const FileHash *hash) {
    int fd = store_open_checked(store, hash, CHECK_ONCE);
    if (fd >= 0)
        store_note_use(store, hash);
    return fd;
}

static bool is_whole(Store *store, const FileHash *hash) {
    g_auto(Fd) fd = store_open_checked(store, hash, CHECK_ONCE);
    return fd >= 0;
}

static bool hold_if_whole(Store *store, const FileHash *hash) {
    hold(store, hash->hex);
    if (is_whole(store, hash))
        return true;
    store_release_file(store, hash);
    return false;
}

/* Under the lock, so that two copies of one file count once. */
static bool move_in(Store *store, const char *name, int fd, const FileHash *hash, bool *is_new) {
    struct stat file;
    pthread_mutex_lock(&store->files_lock);
    bool was_there = exists(store, hash);
    *is_new = !was_there && renameat(store->incoming, name, store->files, hash->hex) == 0;
    if (*is_new)
        damage_discard(store, store->files, hash->hex);
    if (*is_new && fstat(fd, &file) == 0)
        g_hash_table_insert(store->known_files, stored_identity(&file),
                            g_memdup2(hash, sizeof *hash));
    pthread_mutex_unlock(&store->files_lock);
    return was_there || *is_new;
}

/* Takes over a claim on `size` bytes. */
static bool copy_in(Store *store, int fd, off_t size, FileHash *hash, GError **error) {
    ProfileId name = store_random_id();
    g_auto(Fd) copy =
        openat(store->incoming, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    bool copied = copy >= 0 && file_copy_and_hash(fd, size, copy, hash), is_new = false;
    if (copied)
        hold(store, hash->hex);
    bool kept = copied &&
                (is_whole(store, hash) ||
                 (fsync(copy) == 0 && move_in(store, name.text, copy, hash, &is_new))) &&
                fsync(store->files) == 0;
    if (!kept)
        error_set_errno(error, "cannot keep a symbol file");
    unlinkat(store->incoming, name.text, 0);
    if (is_new)
        store_end_file_repair(store, hash);
    else
        space_count(store, -size);
    if (copied && !kept)
        store_release_file(store, hash);
    return kept;
}

/* One that is there already takes no room, so the limit does not refuse it. */
static bool keep(Store *store, int fd, off_t size, FileHash *hash, GError **error) {
    g_autoptr(GError) refusal = NULL;
    if (space_claim(store, (uint64_t)size, &refusal))
        return copy_in(store, fd, size, hash, error);
    if (file_copy_and_hash(fd, size, -1, hash) && hold_if_whole(store, hash))
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

bool store_keep_file(Store *store, int fd, FileAge age, FileHash *hash, GError **error) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail_errno(error, "cannot read a symbol file");
    if (age == FILE_IS_FRESH)
        return keep(store, fd, file.st_size, hash, error);

    g_autofree char *identity = file_identity(&file);
    *hash = claim(store, identity);
    bool kept =
        (hash->hex[0] && hold_if_whole(store, hash)) || keep(store, fd, file.st_size, hash, error);
    end_claim(store, identity, kept ? hash : NULL);
    return kept;
}
