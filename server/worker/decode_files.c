#include "server/worker/decode_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/hash.h"
#include "server/worker/channel.h"
#include "storage/catalog/symbols.h"

/* A search's `next` counts the archive's candidates, and from here on is the local finder's. */
enum {
    FIRST_LOCAL = 1 << 16,
    MAX_LOOKUPS = 1 << 18,
    MAX_PATH_MIB = 64,
    MAX_PENDING_COPIES = 16
};

/* A file that the worker uses, on its way into the archive. A new one has a thread, because its
 * sync waits behind all that the upload has written, and the decode should not. */
typedef struct {
    Store *store;
    int fd;
    uint32_t lookup;
    SymbolOrigin origin;
    pthread_t thread;
    bool has_thread;

    FileHash hash; /* held, unless there is an error */
    GError *error;
} PendingCopy;

void decode_files_init(DecodeFiles *files, Decoded *decoded, const DecodeContext *context,
                       int64_t profile, bool keeps_used) {
    *files = (DecodeFiles){
        .decoded = decoded,
        .local = context->local_files,
        .profile = profile,
        .keeps_used = keeps_used,
        .byte_budget = context->limits.max_expanded,
        .member_budget = context->limits.max_expanded,
        .lookup_of = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
        .offered.fd = -1,
    };
}

static void *copy_to_archive(void *data) {
    PendingCopy *self = data;
    store_keep_file(self->store, self->fd, FILE_IS_SETTLED, &self->hash, &self->error);
    fd_clear(&self->fd);
    return NULL;
}

static void set_file(DecodeFiles *files, uint32_t index, FileHash held, SymbolOrigin origin) {
    Lookup *lookup = &files->decoded->lookups.at[index];
    if (lookup->hash.hex[0])
        store_release_file(files->decoded->store, &lookup->hash);
    lookup->hash = held;
    lookup->origin = origin;
}

/* In order, since a later file for one lookup is the better one. */
static bool finish_oldest(DecodeFiles *files, GError **error) {
    g_autofree PendingCopy *kept = g_queue_pop_head(&files->pending_copies);
    if (kept->has_thread)
        pthread_join(kept->thread, NULL);
    if (kept->error) {
        g_propagate_error(error, kept->error);
        return false;
    }
    set_file(files, kept->lookup, kept->hash, kept->origin);
    return true;
}

bool decode_files_end(DecodeFiles *files, GError **error) {
    bool kept = true;
    while (files->pending_copies.length)
        kept &= finish_oldest(files, kept ? error : NULL);
    g_clear_pointer(&files->lookup_of, g_hash_table_unref);
    fd_clear(&files->offered.fd);
    return kept;
}

static uint32_t lookup_for(DecodeFiles *files, const SymbolRequest *request) {
    char *identity =
        g_strdup_printf("%u %s %" PRIu64 " %" PRIu64 " %s", request->kind, request->build_id.hex,
                        request->inode, request->generation, request->path);
    const uint32_t *known = g_hash_table_lookup(files->lookup_of, identity);
    if (known) {
        g_free(identity);
        return *known;
    }
    Decoded *decoded = files->decoded;
    Lookup lookup = {request->kind, decoded_string(decoded, request->path),
                     decoded_string(decoded, request->build_id.hex), request->inode,
                     .generation = request->generation};
    uint32_t index = vec_push(&decoded->lookups, lookup);
    files->path_bytes += strlen(lookup.path);
    g_hash_table_insert(files->lookup_of, identity, g_memdup2(&index, sizeof index));
    return index;
}

static bool find_kept(DecodeFiles *files, const SymbolRequest *request, Candidate *candidate,
                      GError **error) {
    Store *store = files->decoded->store;
    for (KeptFile kept;
         !*error && candidate->next < FIRST_LOCAL &&
         store_find_file(store, files->profile, request, candidate->next++, &kept, error);) {
        if ((candidate->fd = store_open_file(store, &kept.hash, error)) >= 0) {
            candidate->origin = kept.origin;
            files->offered.hash = kept.hash;
            return true;
        }
    }
    return false;
}

static void find_local(DecodeFiles *files, const SymbolRequest *request, Candidate *candidate) {
    candidate->next = MAX(candidate->next, FIRST_LOCAL) - FIRST_LOCAL;
    if (!files->local->find(files->local, request, candidate))
        candidate->fd = -1;
    candidate->next += FIRST_LOCAL;
    files->offered.hash = (FileHash){0};
}

/* False if the usual search is to answer. */
static bool find_used(const DecodeFiles *files, const SymbolRequest *request, Candidate *candidate,
                      GError **error) {
    Store *store = files->decoded->store;
    KeptFile used;
    candidate->fd = -1;
    if (!files->repeats_decode || request->build_id.hex[0])
        return false;
    if (!store_find_used_file(store, files->profile, request, &used, error))
        return request->kind == SYMBOL_EXECUTABLE;
    if (candidate->next++ == 0)
        candidate->fd = store_open_file(store, &used.hash, error);
    candidate->origin = used.origin;
    return true;
}

bool decode_files_find(DecodeFiles *files, const SymbolRequest *request, Candidate *candidate,
                       GError **error) {
    fd_clear(&files->offered.fd);
    if (!request_is_well_formed(request))
        return false;
    if (files->decoded->lookups.count >= MAX_LOOKUPS || files->path_bytes > MAX_PATH_MIB << 20)
        return fail(error, ERROR_TOO_LARGE,
                    "the recording calls for more than %d symbol files, or their paths take more "
                    "than %d MiB; record fewer processes or a shorter time",
                    MAX_LOOKUPS, MAX_PATH_MIB);
    if (files->keeps_used && !files->decoded->lookups.count &&
        !decoded_begin_lookups(files->decoded, error))
        return false;
    /* An archive that cannot be asked must not pass for one that lacks the file. */
    GError *failure = NULL;
    bool is_answered = find_used(files, request, candidate, &failure) ||
                       (!failure && find_kept(files, request, candidate, &failure));
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    if (!is_answered)
        find_local(files, request, candidate);
    files->offered.fd = candidate->fd;
    files->offered.origin = candidate->origin;
    if (files->keeps_used)
        files->offered.lookup = lookup_for(files, request);
    return true;
}

bool decode_files_accept(DecodeFiles *files, GError **error) {
    g_auto(Fd) fd = g_steal_fd(&files->offered.fd);
    if (fd < 0 || !files->keeps_used)
        return true;
    if (files->pending_copies.length == MAX_PENDING_COPIES && !finish_oldest(files, error))
        return false;
    PendingCopy *next = g_new(PendingCopy, 1);
    *next = (PendingCopy){files->decoded->store, -1, files->offered.lookup, files->offered.origin,
                          .hash = files->offered.hash};
    g_queue_push_tail(&files->pending_copies, next);
    if (next->hash.hex[0] && store_hold_file(next->store, &next->hash))
        return true;
    if (store_hold_small_file(next->store, fd, &next->hash))
        return true;
    next->fd = g_steal_fd(&fd);
    next->has_thread = pthread_create(&next->thread, NULL, copy_to_archive, next) == 0;
    if (!next->has_thread)
        copy_to_archive(next);
    return true;
}

bool decode_files_accept_member(DecodeFiles *files, int fd, GError **error) {
    Decoded *decoded = files->decoded;
    if (!files->keeps_used)
        return true;
    struct stat file;
    if (!decoded->lookups.count || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    if ((uint64_t)file.st_size > files->member_budget)
        return true;
    files->member_budget -= (uint64_t)file.st_size;
    while (files->pending_copies.length)
        if (!finish_oldest(files, error))
            return false;
    FileHash hash;
    if (!store_keep_file(decoded->store, fd, FILE_IS_FRESH, &hash, error))
        return false;
    set_file(files, files->offered.lookup, hash, ORIGIN_UNVERIFIED_ATTACHMENT);
    return true;
}

bool decode_files_take(DecodeFiles *files, const SentFile *sent, int fd, bool keeps,
                       GError **error) {
    Decoded *decoded = files->decoded;
    struct stat file;
    if (!sent_file_is_well_formed(sent) || decoded->arrivals.count >= MAX_SYMBOL_FILES ||
        fstat(fd, &file) != 0 || (uint64_t)file.st_size > files->byte_budget)
        return false;
    files->byte_budget -= (uint64_t)file.st_size;
    Arrival arrival = {sent->content,
                       decoded_string(decoded, path_base_name(sent->path)),
                       decoded_string(decoded, sent->build_id.hex),
                       sent->has_code != 0,
                       sent->has_symbols != 0,
                       .has_dwarf = sent->has_dwarf != 0};
    if (keeps && !store_keep_file(decoded->store, fd, FILE_IS_FRESH, &arrival.hash, error))
        return false;
    vec_push(&decoded->arrivals, arrival);
    return true;
}
