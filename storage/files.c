#include "storage/files.h"

#include <fcntl.h>
#include <gnutls/crypto.h>
#include <stdio.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "storage/space.h"
#include "storage/store_private.h"

enum {
    COPY_SIZE = 256 << 10,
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
        if (hash.hex[0] && store_hold_file(store, &hash))
            store_release_file(store, &hash);
    }
}

int store_open_file(Store *store, const FileHash *hash) {
    return openat(store->files, hash->hex, O_RDONLY | O_CLOEXEC);
}

static bool copy_through(int from, off_t size, int to, gnutls_hash_hd_t hasher) {
    g_autofree uint8_t *buffer = g_malloc(COPY_SIZE);
    ssize_t got = 1;
    for (off_t offset = 0; offset < size && got; offset += got) {
        got = pread(from, buffer, (size_t)MIN(size - offset, COPY_SIZE), offset);
        if (got < 0 || !fd_write_all(to, buffer, (size_t)got))
            return false;
        gnutls_hash(hasher, buffer, (size_t)got);
    }
    return true;
}

/* The hash is of the very bytes that were copied, whatever happens to `from` meanwhile. */
static bool copy_and_hash(int from, off_t size, int to, FileHash *hash) {
    gnutls_hash_hd_t hasher;
    if (gnutls_hash_init(&hasher, GNUTLS_DIG_SHA256) < 0)
        return false;
    bool copied = copy_through(from, size, to, hasher);
    uint8_t digest[sizeof hash->hex / 2];
    gnutls_hash_deinit(hasher, digest);
    gnutls_hex_encode(&(gnutls_datum_t){digest, sizeof digest}, hash->hex,
                      &(size_t){sizeof hash->hex});
    return copied;
}

/* Under the lock, so that two copies of one file count once. */
static bool move_in(Store *store, const char *name, off_t size, const FileHash *hash) {
    pthread_mutex_lock(&store->files_lock);
    bool is_new = !exists(store, hash);
    bool moved = is_new && renameat(store->incoming, name, store->files, hash->hex) == 0;
    if (moved)
        space_count(store, size);
    pthread_mutex_unlock(&store->files_lock);
    return moved || !is_new;
}

static bool copy_in(Store *store, int fd, off_t size, FileHash *hash, GError **error) {
    ProfileId name = store_random_id();
    g_auto(Fd) copy =
        openat(store->incoming, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    bool copied = copy >= 0 && copy_and_hash(fd, size, copy, hash);
    if (copied)
        hold(store, hash->hex);
    bool kept =
        copied &&
        (exists(store, hash) || (fsync(copy) == 0 && move_in(store, name.text, size, hash))) &&
        fsync(store->files) == 0;
    if (!kept)
        error_set_errno(error, "cannot keep a symbol file");
    unlinkat(store->incoming, name.text, 0);
    if (copied && !kept)
        store_release_file(store, hash);
    return kept;
}

/* Waits for any other thread that is keeping this file, as two copies may not fit on the disk.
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

bool store_keep_file(Store *store, int fd, FileAge age, FileHash *hash, GError **error) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail_errno(error, "cannot read a symbol file");
    if (age == FILE_IS_FRESH)
        return copy_in(store, fd, file.st_size, hash, error);

    g_autofree char *identity = file_identity(&file);
    *hash = claim(store, identity);
    bool kept = (hash->hex[0] && store_hold_file(store, hash)) ||
                copy_in(store, fd, file.st_size, hash, error);
    end_claim(store, identity, kept ? hash : NULL);
    return kept;
}
