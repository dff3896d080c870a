#include "server/worker/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/model/pack.h"
#include "server/worker/comparer.h"
#include "server/worker/decode_files.h"
#include "server/worker/process.h"
#include "server/worker/result.h"
#include "storage/catalog/spare_scratch.h"

enum {
    /* After this much input a worker reports its progress and yields its slot to others. */
    TIME_SLICE_BYTES = 32 << 20,
    LARGEST_SMALL_UPLOAD = 256 << 10,
};

/* One worker, from start to end. */
typedef struct {
    const DecodeTask *task;
    Decoded *decoded;
    DecodeFiles files;
    WorkerProcess worker;
    TimeLimit limit;
    int scratch;    /* the one given last */
    int supplement; /* for the next request of an index */
    int parsing;    /* shared memory, where the worker notes the image whose files it is in */
    uint64_t chunk_bytes;
    uint64_t scratch_claim; /* the part of `decoded->claimed` that ends with the worker */
    SpareScratch sections;
    bool timed_out, finished;
    GHashTable *image_paths; /* by number, of the images that it asked about */
} Attempt;

static const WorkerLimits *limits_of(const DecodeTask *task) {
    return task->push ? task->push->limits : &task->decoding->limits;
}

static void acquire_slot(const DecodeTask *task) {
    if (!task->push)
        (task->kind == WORK_REFRESH ? slots_acquire_spare : slots_acquire)(&task->decoding->slots);
}

static void release_slot(const DecodeTask *task) {
    if (!task->push)
        slots_release(&task->decoding->slots);
}

static bool send_reply(Attempt *self, MessageType type, const void *body, size_t size, int fd) {
    bool sent = channel_send(self->worker.channel, type, body, size, fd, &self->limit);
    self->timed_out = !sent && errno == ETIMEDOUT;
    return sent;
}

/* The handlers return false to end the decode; without an error, that is the worker's fault. */
static bool grant_input(Attempt *self, const Message *message) {
    InputNeed need;
    if (!message_body_as(message, &need, sizeof need))
        return false;
    int64_t paused = g_get_monotonic_time();
    release_slot(self->task);
    uint64_t size = feed_wait(self->task->feed, need.offset, need.samples_read);
    acquire_slot(self->task);
    time_limit_leave_out(&self->limit, paused);
    InputGrant grant = {need.offset < size ? MIN(size, need.offset + TIME_SLICE_BYTES) : size,
                        need.offset >= size && feed_broke(self->task->feed)};
    return send_reply(self, MESSAGE_INPUT, &grant, sizeof grant, -1);
}

static bool find_file(Attempt *self, const Message *message, GError **error) {
    Search search;
    if (!message_body_as(message, &search, sizeof search))
        return false;
    Candidate candidate = {.next = search.next};
    if (!decode_files_find(&self->files, &search.request, &candidate, error))
        return false;
    const uint32_t *image = &search.request.image;
    if (!g_hash_table_contains(self->image_paths, image) &&
        g_hash_table_size(self->image_paths) < UINT16_MAX)
        g_hash_table_insert(self->image_paths, g_memdup2(image, sizeof *image),
                            g_strdup(search.request.path));
    return send_reply(self, MESSAGE_FOUND, &candidate, sizeof candidate, candidate.fd);
}

static bool find_index(Attempt *self, const Message *message) {
    IndexCache *cache = self->task->decoding->indexes;
    g_auto(Fd) index =
        cache ? cache->find(cache, message->fd, self->supplement, self->task->keeps_files) : -1;
    return send_reply(self, MESSAGE_INDEX, NULL, 0, index);
}

static bool give_scratch(Attempt *self, GError **error) {
    fd_clear(&self->scratch);
    self->scratch = store_scratch_file(self->task->decoding->store, error);
    return self->scratch >= 0 && send_reply(self, MESSAGE_SCRATCH, NULL, 0, self->scratch);
}

static bool give_section_scratch(Attempt *self, const Message *message) {
    uint64_t size = 0;
    if (!message_body_as(message, &size, sizeof size))
        return false;
    g_auto(Fd) fd = spare_scratch_create(&self->sections, size);
    return send_reply(self, MESSAGE_SCRATCH, NULL, 0, fd);
}

/* A refresh is not held to --max-disk, or a full archive could never be corrected. */
static bool is_counted(const Attempt *self) {
    return self->task->kind != WORK_REFRESH;
}

static bool grant_space(Attempt *self, const Message *message, GError **error) {
    uint64_t bytes = 0;
    if (!message_body_as(message, &bytes, sizeof bytes) || bytes > INT32_MAX)
        return false;
    if (is_counted(self)) {
        if (!decoded_claim_room(self->decoded, bytes, error))
            return false;
        self->scratch_claim += bytes;
    }
    return send_reply(self, MESSAGE_SPACE, NULL, 0, -1);
}

static void release_scratch(Attempt *self, uint64_t bytes) {
    bytes = MIN(bytes, self->scratch_claim);
    self->scratch_claim -= bytes;
    decoded_release_room(self->decoded, bytes);
}

/* A file that is kept counts as that, and the worker closes its scratch file. */
static bool take_file(Attempt *self, const Message *message, GError **error) {
    SentFile sent;
    struct stat status;
    g_auto(Fd) fd = g_steal_fd(&self->scratch);
    if (!message_body_as(message, &sent, sizeof sent) || fstat(fd, &status) != 0)
        return false;
    bool keeps = self->task->kind == WORK_FILE || sent.build_id.hex[0];
    if (keeps)
        release_scratch(self, (uint64_t)status.st_size);
    if (!decode_files_take(&self->files, &sent, fd, keeps, error))
        return false;
    const Decoded *decoded = self->decoded;
    const FileHash *hash = &decoded->arrivals.at[decoded->arrivals.count - 1].hash;
    GError *failure = NULL;
    g_auto(Fd) kept = keeps ? store_open_file(decoded->store, hash, &failure) : -1;
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    return send_reply(self, MESSAGE_KEPT, NULL, 0, kept);
}

static bool take_chunk(Attempt *self, const Message *message, GError **error) {
    size_t size = g_bytes_get_size(message->body);
    self->chunk_bytes += size + sizeof(uint64_t);
    return self->chunk_bytes <= self->task->decoding->limits.max_expanded &&
           (!is_counted(self) || decoded_claim_room(self->decoded, size, error)) &&
           chunk_log_append(self->decoded->chunks, message->body, error);
}

static bool may_come_from_lister(MessageType type) {
    return type == MESSAGE_NEED_INPUT || type == MESSAGE_FIND || type == MESSAGE_ACCEPT ||
           type == MESSAGE_SUPPLEMENT || type == MESSAGE_NEED_INDEX ||
           type == MESSAGE_NEED_SECTION_SCRATCH || type == MESSAGE_LISTING ||
           type == MESSAGE_FAILURE;
}

static bool handle(Attempt *self, const Message *message, GError **error) {
    Decoded *decoded = self->decoded;
    uint64_t max_memory = self->task->decoding->limits.max_memory;
    const PushTask *push = self->task->push;
    if (self->task->kind == WORK_LIST && !may_come_from_lister(message->type))
        return false;
    switch (message->type) {
    case MESSAGE_NEED_INPUT:
        return grant_input(self, message);
    case MESSAGE_FIND:
        return find_file(self, message, error);
    case MESSAGE_ACCEPT:
        return decode_files_accept(&self->files, error);
    case MESSAGE_ACCEPT_MEMBER:
        return decode_files_accept_member(&self->files, message->fd, error);
    case MESSAGE_SUPPLEMENT:
        fd_clear(&self->supplement);
        self->supplement = fd_copy(message->fd);
        return true;
    case MESSAGE_NEED_INDEX:
        return find_index(self, message);
    case MESSAGE_NEED_SCRATCH:
        return give_scratch(self, error);
    case MESSAGE_NEED_SECTION_SCRATCH:
        return give_section_scratch(self, message);
    case MESSAGE_NEED_SPACE:
        return grant_space(self, message, error);
    case MESSAGE_FILE:
        return !push && take_file(self, message, error);
    case MESSAGE_CHUNK:
        return !push && take_chunk(self, message, error);
    case MESSAGE_PROFILE:
        if (self->task->kind == WORK_NAME) {
            self->finished = result_take_profile(decoded, message->body, max_memory, error);
            return false;
        }
        return self->task->kind != WORK_FILE && !push &&
               result_take_profile(decoded, message->body, max_memory, error);
    case MESSAGE_LISTING:
        if ((self->finished = self->task->kind == WORK_LIST))
            *self->task->listing = g_bytes_ref(message->body);
        return false;
    case MESSAGE_OUTLINE:
        return result_take_outline(decoded, message->body, max_memory, error);
    case MESSAGE_TOTALS:
        return self->finished = result_take_totals(decoded, message->body, error);
    case MESSAGE_FIRST_VIEW:
        result_take_first_view(decoded, message->body, error);
        return false;
    case MESSAGE_ONLY_FILES:
        self->finished = self->task->kind != WORK_REFRESH && !push && decoded->arrivals.count &&
                         !decoded->packed;
        return false;
    case MESSAGE_SLICE:
        return push && push->take(push->context, message->body, error);
    case MESSAGE_PUSHED:
        self->finished = push != NULL;
        return false;
    case MESSAGE_FAILURE:
        message_take_failure(message, error);
        return false;
    default:
        return false;
    }
}

static bool send_push_request(Attempt *self) {
    const PushTask *push = self->task->push;
    push->restart(push->context);
    g_autofree char *text = json_dumps(push->request, JSON_COMPACT);
    return send_reply(self, MESSAGE_PUSH, text, strlen(text), -1);
}

/* False if the task's query ends before the worker has something to say. */
static bool await_message(Attempt *self, GError **error) {
    struct pollfd channel = {self->worker.channel, POLLIN};
    for (bool is_ready = false; !is_ready && time_limit_has_left(&self->limit);) {
        if (self->task->deadline && !deadline_check(self->task->deadline, error))
            return false;
        is_ready = poll(&channel, 1, MILLISECONDS_BETWEEN_CHECKS) > 0;
    }
    return true;
}

static uint64_t whole_input_of(const DecodeTask *task) {
    if (task->push)
        return feed_progress(task->feed).bytes;
    uint64_t size = task->kind == WORK_UPLOAD ? feed_whole_size(task->feed) : 0;
    return size <= LARGEST_SMALL_UPLOAD ? size : 0;
}

static void exchange_messages(Attempt *self, const Suspects *suspects, GError **error) {
    const DecodeTask *task = self->task;
    const WorkerLimits *limits = limits_of(task);
    Work work = {.max_expanded = limits->max_expanded,
                 .max_memory = limits->max_memory,
                 .kind = task->kind,
                 .suspects = *suspects,
                 .event = task->event,
                 .whole_input = whole_input_of(task)};
    g_strlcpy(work.format, task->format ? task->format : "", sizeof work.format);
    self->limit = time_limit_start(limits->max_seconds);
    bool going = send_reply(self, MESSAGE_WORK, &work, sizeof work, task->input) &&
                 send_reply(self, MESSAGE_PARSING, NULL, 0, self->parsing) &&
                 (!task->push || send_push_request(self));
    while (going && await_message(self, error)) {
        g_auto(Message) message = NO_MESSAGE;
        going = channel_receive_large(self->worker.channel, &message,
                                      MIN(limits->max_memory, MAX_PACKED_PROFILE), &self->limit);
        self->timed_out = !going && errno == ETIMEDOUT;
        going = going && handle(self, &message, error);
    }
}

static void explain_death(const Attempt *self, int status, GError **error) {
    const WorkerLimits *limits = limits_of(self->task);
    const char *options = self->task->push ? "--push" : "--worker";
    g_autofree char *memory = g_format_size_full(limits->max_memory, G_FORMAT_SIZE_IEC_UNITS);
    if (self->timed_out)
        error_set(error, ERROR_TOO_LARGE,
                  "decoding took more than %" G_GUINT64_FORMAT " s (%s-time)", limits->max_seconds,
                  options);
    else if (WIFSIGNALED(status) &&
             WTERMSIG(status) == SIGTRAP) /* GLib raises it when an allocation fails */
        error_set(error, ERROR_TOO_LARGE, "decoding needs more than %s of memory (%s-memory)",
                  memory, options);
    else
        error_set(error, ERROR_DECODER_FAILED, "the decoder crashed on this input (%s)",
                  WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no result");
}

static bool fail_cancelled(GError **error) {
    return fail(error, ERROR_BUSY, "the server is stopping; send the upload again");
}

/* If the worker died in a symbol file, sets `culprit` to that image's number. */
static bool run_worker(Attempt *self, const Suspects *suspects, uint32_t *culprit, GError **error) {
    self->parsing = memfd_create("parsing", MFD_CLOEXEC);
    if (self->parsing < 0 || ftruncate(self->parsing, sizeof *culprit) != 0)
        return fail_errno(error, "cannot start a decoder");
    if (!worker_process_start(&self->worker, error))
        return false;
    GError *failure = NULL;
    feed_set_channel(self->task->feed, self->worker.channel);
    exchange_messages(self, suspects, &failure);
    feed_set_channel(self->task->feed, -1);
    int status = worker_process_end(&self->worker);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    if (self->finished)
        return true;
    if (feed_is_cancelled(self->task->feed))
        return fail_cancelled(error);
    if (pread(self->parsing, culprit, sizeof *culprit, 0) != sizeof *culprit)
        *culprit = 0;
    explain_death(self, status, error);
    return false;
}

static void warn_of_suspects(Profile *profile, const Suspects *suspects, GHashTable *image_paths,
                             const GError *cause) {
    for (uint32_t i = 0; i < suspects->count; i++) {
        const char *path = g_hash_table_lookup(image_paths, &suspects->list[i].image);
        bool withheld = suspects->everything || suspects->list[i].crashes > 1;
        profile_warn(profile, "missing-symbols",
                     "raise the limit that is named, or DELETE the file's /api/v1/symbols/BUILD-ID "
                     "and send a sound copy",
                     "the symbols of %s could not be read (%s), so %s",
                     path ? path_base_name(path) : "a module", cause->message,
                     withheld ? "it has no names"
                              : "only its symbol table is used: it has no inlines or lines, and "
                                "stacks may stop in it");
    }
}

/* What earlier attempts at one decode have shown. */
typedef struct {
    Suspects suspects;
    GHashTable *image_paths;
    GError *last_failure;
} History;

static bool attempt(const DecodeTask *task, Decoded *decoded, const History *history,
                    uint32_t *culprit, GError **error) {
    DecodeContext *decoding = task->decoding;
    decoded_clear(decoded);
    decoded_init(decoded, decoding->store);
    Attempt self = {
        .task = task,
        .decoded = decoded,
        .scratch = -1,
        .supplement = -1,
        .parsing = -1,
        .sections = spare_scratch_new(decoding->store, limits_of(task)->max_expanded),
        .image_paths = history->image_paths,
    };
    decode_files_init(&self.files, decoded, decoding, task->profile, task->keeps_files);
    self.files.repeats_decode = task->kind == WORK_LIST;
    bool done = run_worker(&self, &history->suspects, culprit, error);
    release_scratch(&self, self.scratch_claim);
    spare_scratch_clear(&self.sections);
    decoded->comparer = comparer_new(decoding, task->feed);
    decoded->set_files_aside = history->last_failure != NULL;
    if (done && decoded->profile && history->last_failure)
        warn_of_suspects(decoded->profile, &history->suspects, history->image_paths,
                         history->last_failure);
    done &= decode_files_end(&self.files, done ? error : NULL);
    fd_clear(&self.scratch);
    fd_clear(&self.supplement);
    fd_clear(&self.parsing);
    return done;
}

static bool decode_until_done(const DecodeTask *task, Decoded *decoded, GError **error) {
    History history = {.image_paths =
                           g_hash_table_new_full(g_int_hash, g_int_equal, g_free, g_free)};
    bool done = false;
    for (uint32_t culprit = 0;; culprit = 0) {
        GError *failure = NULL;
        if ((done = attempt(task, decoded, &history, &culprit, &failure)))
            break;
        if (!culprit || !suspects_count_crash(&history.suspects, culprit)) {
            g_propagate_error(error, failure);
            break;
        }
        g_clear_error(&history.last_failure);
        history.last_failure = failure;
    }
    g_clear_error(&history.last_failure);
    g_hash_table_unref(history.image_paths);
    return done;
}

bool supervise_decode(const DecodeTask *task, Decoded *decoded, GError **error) {
    feed_wait(task->feed, 0, 0); /* start no process until there is input */
    if (feed_is_cancelled(task->feed))
        return fail_cancelled(error);
    acquire_slot(task);
    bool done = decode_until_done(task, decoded, error);
    release_slot(task);
    return done;
}
