#include "server/agent/recording/slice_decode.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "server/agent/recording/slice_files.h"
#include "server/worker/process.h"
#include "server/worker/slice_parts.h"

enum {
    MAX_MEMORY = 1 << 30,
    MAX_MESSAGE = 64 << 20,
    MAX_SECONDS = 60,
};

/* One worker, from start to end. */
typedef struct {
    const RawSlice *raw;
    RecordedSlice *slice;
    SliceFiles *files;
    WorkerProcess worker;
    TimeLimit limit;
    bool finished;
} Attempt;

static bool send_reply(Attempt *self, MessageType type, const void *body, size_t size, int fd) {
    return channel_send(self->worker.channel, type, body, size, fd, &self->limit);
}

static bool find_file(Attempt *self, const Message *message) {
    Search search;
    if (!message_body_as(message, &search, sizeof search) ||
        !request_is_well_formed(&search.request))
        return false;
    Candidate candidate = {.next = search.next};
    slice_files_find(self->files, &search.request, &candidate);
    return send_reply(self, MESSAGE_FOUND, &candidate, sizeof candidate, candidate.fd);
}

static bool accept_file(Attempt *self, const Message *message) {
    BuildId id;
    if (!message_body_as(message, &id, sizeof id))
        return false;
    id.hex[sizeof id.hex - 1] = '\0';
    slice_files_accept(self->files, id.hex);
    return true;
}

static void add_module(SlicePart *part, const SliceFiles *files, const char *build_id) {
    const OpenFile *file = g_hash_table_lookup(files->used, build_id);
    int fd = file ? fd_reopen_for_reading(file->fd) : -1;
    if (fd < 0)
        return;
    SliceModule module = {g_strdup(build_id), path_before_deletion(file->path), fd};
    g_array_append_val(part->modules, module);
}

/* The part of the raw slice that comes next, or NULL. */
static const RawPart *next_part(const RawSlice *raw, const RecordedSlice *slice) {
    return slice->parts->len < raw->parts.count ? &raw->parts.at[slice->parts->len] : NULL;
}

static bool take_part(Attempt *self, GBytes *message) {
    const RawPart *raw = next_part(self->raw, self->slice);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(BuildId));
    g_autoptr(GBytes) pprof = slice_part_read(message, ids);
    if (!raw || !raw->samples || !pprof)
        return false;
    SlicePart *part = recorded_slice_add_part(self->slice, raw->cgroup, pprof);
    part->samples = raw->samples;
    for (unsigned i = 0; i < ids->len; i++)
        add_module(part, self->files, g_array_index(ids, BuildId, i).hex);
    return true;
}

/* False ends the decode. */
static bool handle(Attempt *self, const Message *message, GError **error) {
    const RawPart *missing = next_part(self->raw, self->slice);
    switch (message->type) {
    case MESSAGE_FIND:
        return find_file(self, message);
    case MESSAGE_ACCEPT:
        return accept_file(self, message);
    case MESSAGE_PART:
        return take_part(self, message->body);
    case MESSAGE_PUSHED:
        self->finished = !missing || !missing->samples;
        return false;
    case MESSAGE_FAILURE:
        message_take_failure(message, error);
        return false;
    default:
        return false;
    }
}

/* If the worker died in a symbol file, sets `culprit` to that image's number. */
static bool run_worker(Attempt *self, const Work *work, uint32_t *culprit, GError **error) {
    g_auto(Fd) parsing = memfd_create("parsing", MFD_CLOEXEC);
    if (parsing < 0 || ftruncate(parsing, sizeof *culprit) != 0)
        return fail_errno(error, "cannot start a decoder");
    if (!worker_process_start(&self->worker, error))
        return false;
    self->limit = time_limit_start(MAX_SECONDS);
    bool going = send_reply(self, MESSAGE_WORK, work, sizeof *work, self->raw->fd) &&
                 send_reply(self, MESSAGE_PARSING, NULL, 0, parsing);
    while (going) {
        g_auto(Message) message = NO_MESSAGE;
        going = channel_receive_large(self->worker.channel, &message, MAX_MESSAGE, &self->limit) &&
                handle(self, &message, error);
    }
    int status = worker_process_end(&self->worker);
    if (self->finished || *error)
        return self->finished;
    if (pread(parsing, culprit, sizeof *culprit, 0) != sizeof *culprit)
        *culprit = 0;
    if (!time_limit_has_left(&self->limit))
        return fail(error, ERROR_TOO_LARGE, "decoding took more than %d s", MAX_SECONDS);
    return fail(error, ERROR_DECODER_FAILED, "the decoder crashed (%s)",
                WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it gave no result");
}

static bool decode_samples(const RawSlice *raw, CutSlice cut, RecordedSlice *slice,
                           GError **error) {
    if (raw->fd < 0)
        return fail(error, ERROR_TOO_LARGE, "there was no memory or descriptor for its samples");
    Work work = {.max_expanded = MAX_MEMORY,
                 .max_memory = MAX_MEMORY,
                 .kind = WORK_CUT,
                 .whole_input = raw->size,
                 .slice = cut};
    for (;;) {
        g_auto(SliceFiles) files;
        slice_files_init(&files, raw, cut.names_all);
        uint32_t culprit = 0;
        if (run_worker(&(Attempt){raw, slice, &files}, &work, &culprit, error))
            return true;
        g_array_set_size(slice->parts, 0);
        if (!culprit || !suspects_count_crash(&work.suspects, culprit))
            return false;
        g_clear_error(error);
    }
}

static void add_idle_parts(const RawSlice *raw, CutSlice cut, RecordedSlice *slice) {
    g_autoptr(Profile) empty = profile_new();
    g_autoptr(GBytes) message = slice_part_new(empty, NO_INDEX, &cut);
    g_autoptr(GArray) no_ids = g_array_new(FALSE, FALSE, sizeof(BuildId));
    g_autoptr(GBytes) pprof = slice_part_read(message, no_ids);
    for (uint32_t i = 0; i < raw->parts.count; i++)
        if (!raw->parts.at[i].samples)
            recorded_slice_add_part(slice, raw->parts.at[i].cgroup, pprof);
}

RecordedSlice *slice_decode(const RawSlice *raw, bool names_all) {
    RecordedSlice *slice = recorded_slice_new(raw->start, raw->length);
    CutSlice cut = {raw->start, raw->length, names_all};
    g_autoptr(GError) error = NULL;
    slice->lost = raw->lost;
    if (raw_slice_samples(raw) && !decode_samples(raw, cut, slice, &error)) {
        slice->failure = g_strdup(error->message);
        slice->lost += raw_slice_samples(raw);
    }
    if (next_part(raw, slice))
        add_idle_parts(raw, cut, slice);
    return slice;
}
