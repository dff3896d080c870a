#include "server/jobs/indexer.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "decoder/base/fd.h"
#include "server/base/log.h"
#include "server/jobs/job_thread.h"
#include "server/jobs/stored_indexes.h"
#include "server/worker/channel.h"
#include "server/worker/feed.h"
#include "storage/catalog/spare_scratch.h"

enum {
    MAX_ENTRIES = 64, /* each holds a descriptor, or two while it waits */
    MAX_BYTES = 1 << 30,
    LOWEST_PRIORITY = 19,
    IDLE_SECONDS = 3600,
};

typedef struct {
    char *key;
    int file, supplement; /* until indexing begins */
    int index;            /* -1 until it is made, and if it cannot be */
    uint64_t size;
    bool keeps_files; /* as in IndexCache */
} Entry;

struct Indexer {
    IndexCache cache;
    JobThread thread;
    Store *store;
    WorkerLimits limits;
    Feed feed; /* it carries no input, but ends the worker at a stop */

    pthread_mutex_t lock;
    GQueue entries; /* the latest used first */
    uint64_t bytes;
};

static void evict(Indexer *self, GList *link) {
    g_autofree Entry *entry = link->data;
    g_queue_delete_link(&self->entries, link);
    self->bytes -= entry->size;
    fd_clear(&entry->file);
    fd_clear(&entry->supplement);
    fd_clear(&entry->index);
    g_free(entry->key);
}

static void make_room(Indexer *self) {
    while (self->entries.length > MAX_ENTRIES || self->bytes > MAX_BYTES)
        evict(self, self->entries.tail);
}

static int compare_key(gconstpointer entry, gconstpointer key) {
    return strcmp(((const Entry *)entry)->key, key);
}

/* Answers the worker until it has finished. False if it made no index. */
static bool await_index(int channel, SpareScratch *sections, TimeLimit *limit) {
    for (;;) {
        g_auto(Message) message = NO_MESSAGE;
        uint64_t size = 0;
        if (!channel_receive(channel, &message, limit))
            return false;
        if (message.type != MESSAGE_NEED_SECTION_SCRATCH ||
            !message_body_as(&message, &size, sizeof size))
            return message.type == MESSAGE_INDEX;
        g_auto(Fd) scratch = spare_scratch_create(sections, size);
        if (!channel_send(channel, MESSAGE_SCRATCH, NULL, 0, scratch, limit))
            return false;
    }
}

static bool run_worker(Indexer *self, int file, int supplement, int output) {
    WorkerProcess worker;
    if (!worker_process_start(&worker, NULL))
        return false;
    setpriority(PRIO_PROCESS, (id_t)worker.pid, LOWEST_PRIORITY);
    feed_set_channel(&self->feed, worker.channel);
    Work work = {MAX_BYTES / 2, self->limits.max_memory, WORK_INDEX};
    TimeLimit limit = time_limit_start(self->limits.max_seconds);
    /* No file of the worker may be larger than an index. */
    g_auto(SpareScratch) sections = spare_scratch_new(self->store, work.max_expanded);
    bool made = channel_send(worker.channel, MESSAGE_WORK, &work, sizeof work, file, &limit) &&
                channel_send(worker.channel, MESSAGE_SUPPLEMENT, NULL, 0, supplement, &limit) &&
                channel_send(worker.channel, MESSAGE_SCRATCH, NULL, 0, output, &limit) &&
                await_index(worker.channel, &sections, &limit);
    feed_set_channel(&self->feed, -1);
    worker_process_end(&worker);
    return made;
}

/* Moves the files out of the next entry to be indexed, which may be evicted while they are in use.
 */
static Entry take_pending(Indexer *self) {
    Entry pending = {0};
    pthread_mutex_lock(&self->lock);
    for (GList *link = self->entries.head; link && !pending.key; link = link->next) {
        Entry *entry = link->data;
        if (entry->file >= 0)
            pending = (Entry){g_strdup(entry->key), g_steal_fd(&entry->file),
                              g_steal_fd(&entry->supplement), .keeps_files = entry->keeps_files};
    }
    pthread_mutex_unlock(&self->lock);
    return pending;
}

static void keep_index(Indexer *self, const char *key, int written) {
    pthread_mutex_lock(&self->lock);
    GList *link = g_queue_find_custom(&self->entries, key, compare_key);
    Entry *entry = link ? link->data : NULL;
    if (entry && entry->index < 0) {
        entry->index = fd_reopen_for_reading(written);
        self->bytes += entry->size = (uint64_t)lseek(written, 0, SEEK_END);
        make_room(self);
    }
    pthread_mutex_unlock(&self->lock);
}

/* For an index that the archive has. If it loses that, the next decode makes a new entry. */
static void forget(Indexer *self, const char *key) {
    pthread_mutex_lock(&self->lock);
    GList *link = g_queue_find_custom(&self->entries, key, compare_key);
    if (link)
        evict(self, link);
    pthread_mutex_unlock(&self->lock);
}

static void make_index(Indexer *self, const Entry *entry) {
    int64_t began = g_get_monotonic_time();
    double megabytes = (double)lseek(entry->file, 0, SEEK_END) / 1e6;
    g_auto(StoredSources) stored =
        stored_sources_open(self->store, entry->file, entry->supplement, entry->keeps_files);
    bool is_stored = stored.file >= 0;
    g_auto(Fd) output = store_scratch_file(self->store, NULL);
    if (output < 0 || !run_worker(self, is_stored ? stored.file : entry->file,
                                  is_stored ? stored.supplement : entry->supplement, output)) {
        if (!job_thread_is_stopping(&self->thread))
            log_line("could not index the DWARF of a %.0f MB file, so each decode will read it",
                     megabytes);
        return;
    }
    keep_index(self, entry->key, output);
    if (is_stored && stored_index_keep(self->store, &stored, output))
        forget(self, entry->key);
    log_line("indexed the DWARF of a %.0f MB file in %.1f s", megabytes,
             (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
}

static bool index_one(void *context) {
    Indexer *self = context;
    Entry pending = take_pending(self);
    if (!pending.key)
        return false;
    /* Another server may have made it since the decode looked. */
    g_auto(Fd) stored = stored_index_open(self->store, pending.file, pending.supplement);
    if (stored >= 0)
        forget(self, pending.key);
    else
        make_index(self, &pending);
    fd_clear(&pending.file);
    fd_clear(&pending.supplement);
    g_free(pending.key);
    return true;
}

/* False for a file without a name, such as an archive's member, which nobody will see again. */
static bool add_to_key(GString *key, int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_nlink)
        return false;
    g_autofree char *identity = file_identity(&file);
    g_string_append_printf(key, "%s;", identity);
    return true;
}

static int find_index(IndexCache *cache, int file, int supplement, bool keeps_files) {
    Indexer *indexer = (Indexer *)cache;
    /* Copied first: with no descriptor to spare, the index would silently lack the dwz file. */
    g_auto(Fd) file_copy = fd_copy(file);
    g_auto(Fd) supplement_copy = fd_copy(supplement);
    g_autoptr(GString) key = g_string_new(NULL);
    if (!add_to_key(key, file_copy) || (supplement >= 0 && !add_to_key(key, supplement_copy)))
        return -1;
    int stored = stored_index_open(indexer->store, file_copy, supplement_copy);
    if (stored >= 0)
        return stored;
    /* An index that was made while the archive lacked the file must not stand in for one to keep.
     */
    if (keeps_files && stored_index_is_wanted(file_copy))
        g_string_append(key, "kept");
    pthread_mutex_lock(&indexer->lock);
    GList *link = g_queue_find_custom(&indexer->entries, key->str, compare_key);
    Entry *entry = link ? link->data : g_new(Entry, 1);
    if (link) {
        g_queue_delete_link(&indexer->entries, link);
    } else {
        *entry = (Entry){g_strdup(key->str), g_steal_fd(&file_copy), g_steal_fd(&supplement_copy),
                         .index = -1, .keeps_files = keeps_files};
        job_thread_wake(&indexer->thread);
    }
    g_queue_push_head(&indexer->entries, entry);
    int index = fd_copy(entry->index);
    make_room(indexer);
    pthread_mutex_unlock(&indexer->lock);
    return index;
}

Indexer *indexer_start(Store *store, WorkerLimits limits) {
    Indexer *self = g_new(Indexer, 1);
    *self = (Indexer){
        {find_index}, .store = store, .limits = limits, .lock = PTHREAD_MUTEX_INITIALIZER};
    job_thread_init(&self->thread, index_one, self, IDLE_SECONDS);
    feed_init(&self->feed);
    job_thread_start(&self->thread);
    return self;
}

void indexer_free(Indexer *indexer) {
    job_thread_stop(&indexer->thread);
    feed_cancel(&indexer->feed);
    job_thread_join(&indexer->thread);
    while (indexer->entries.length)
        evict(indexer, indexer->entries.tail);
    g_free(indexer);
}

IndexCache *indexer_cache(Indexer *indexer) {
    return &indexer->cache;
}
