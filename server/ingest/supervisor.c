#include "server/ingest/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/profile/pack.h"
#include "server/ingest/channel.h"
#include "server/ingest/totals.h"
#include "server/ingest/worker.h"

/* After this much input a worker reports its progress and lets others have their turn. */
enum {
    TURN_SIZE = 32 << 20,
    MAX_SCRATCH_FILES = 4
};

typedef struct {
    const DecodeTask *task;
    Decoded *decoded;
    pid_t worker;
    int channel;
    int64_t deadline;
    unsigned scratch_files;
    uint64_t chunk_bytes;
    bool timed_out;
} Supervisor;

/* Running this program afresh gives the worker none of the server's memory or threads. */
static bool spawn_worker(Supervisor *self, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start a decoder");
    self->channel = ends[0];
    g_auto(Fd) far_end = ends[1];

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, far_end, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    /* In a group of its own, Ctrl-C does not reach it before the server has let it finish. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    char *arguments[] = {"stackyard", WORKER_COMMAND, NULL}, *environment[] = {NULL};
    int failure =
        posix_spawn(&self->worker, "/proc/self/exe", &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return !failure || fail_errno(error, "cannot start a decoder");
}

static bool answer(Supervisor *self, MessageType type, const void *body, size_t size, int fd) {
    bool sent = channel_send(self->channel, type, body, size, fd, self->deadline);
    self->timed_out = !sent && errno == ETIMEDOUT;
    return sent;
}

/* The handlers are false to end the decode; without an error, that is the worker's fault. */
static bool grant_input(Supervisor *self, const Message *message) {
    InputNeed need;
    if (!message_body_as(message, &need, sizeof need))
        return false;
    int64_t paused = g_get_monotonic_time();
    slots_release(self->task->slots);
    uint64_t size = feed_wait(self->task->feed, need.offset, need.samples_read);
    slots_acquire(self->task->slots);
    self->deadline += g_get_monotonic_time() - paused;
    InputGrant grant = {need.offset < size ? MIN(size, need.offset + TURN_SIZE) : size};
    return answer(self, MESSAGE_INPUT, &grant, sizeof grant, -1);
}

#define IS_TERMINATED(array) (memchr((array), '\0', sizeof(array)) != NULL)

static bool is_well_formed(const SymbolRequest *request) {
    return request->kind < SYMBOL_KIND_COUNT && IS_TERMINATED(request->path) &&
           IS_TERMINATED(request->debug_link) && IS_TERMINATED(request->host.name) &&
           IS_TERMINATED(request->host.release) && IS_TERMINATED(request->host.kernel_symbol) &&
           IS_TERMINATED(request->build_id.hex) &&
           (!request->build_id.hex[0] || build_id_is_valid(request->build_id.hex));
}

static bool find_file(Supervisor *self, const Message *message) {
    Search search;
    if (!message_body_as(message, &search, sizeof search) || !is_well_formed(&search.request))
        return false;
    SymbolFinder *finder = self->task->finder;
    Candidate candidate = {.next = search.next};
    g_auto(Fd) fd = finder->find(finder, &search.request, &candidate) ? candidate.fd : -1;
    return answer(self, MESSAGE_FOUND, &candidate, sizeof candidate, fd);
}

static bool give_scratch(Supervisor *self, GError **error) {
    if (++self->scratch_files > MAX_SCRATCH_FILES)
        return false;
    g_auto(Fd) fd = store_scratch_file(self->task->store, error);
    return fd >= 0 && answer(self, MESSAGE_SCRATCH, NULL, 0, fd);
}

static bool take_chunk(Supervisor *self, const Message *message, GError **error) {
    self->chunk_bytes += g_bytes_get_size(message->body) + sizeof(uint64_t);
    return self->chunk_bytes <= self->task->limits.max_expanded &&
           chunk_log_append(self->decoded->chunks, message->body, error);
}

static void take_failure(const Message *message, GError **error) {
    size_t size = 0;
    const char *report = g_bytes_get_data(message->body, &size);
    if (size == 0 || (uint8_t)report[0] >= ERROR_CODE_COUNT)
        return;
    g_autofree char *text = text_clean(report + 1, size - 1);
    error_set(error, (ErrorCode)report[0], "%s", text);
}

static bool handle(Supervisor *self, const Message *message, GError **error) {
    switch (message->type) {
    case MESSAGE_NEED_INPUT:
        return grant_input(self, message);
    case MESSAGE_FIND:
        return find_file(self, message);
    case MESSAGE_NEED_SCRATCH:
        return give_scratch(self, error);
    case MESSAGE_CHUNK:
        return take_chunk(self, message, error);
    case MESSAGE_PROFILE:
        self->decoded->packed = g_bytes_ref(message->body);
        return false;
    case MESSAGE_FAILURE:
        take_failure(message, error);
        return false;
    default:
        return false;
    }
}

static void converse(Supervisor *self, GError **error) {
    const DecodeTask *task = self->task;
    Job job = {.max_expanded = task->limits.max_expanded, .max_memory = task->limits.max_memory};
    g_strlcpy(job.format, task->format ? task->format : "", sizeof job.format);
    self->deadline = g_get_monotonic_time() + (int64_t)task->limits.max_seconds * G_USEC_PER_SEC;
    for (bool going = answer(self, MESSAGE_JOB, &job, sizeof job, task->input); going;) {
        g_auto(Message) message = NO_MESSAGE;
        going = channel_receive(self->channel, &message, self->deadline);
        self->timed_out = !going && errno == ETIMEDOUT;
        going = going && handle(self, &message, error);
    }
}

static bool blame_worker(const Supervisor *self, int status, GError **error) {
    const WorkerLimits *limits = &self->task->limits;
    if (feed_is_cancelled(self->task->feed))
        return fail(error, ERROR_BUSY, "the server is stopping; send the upload again");
    if (self->timed_out)
        return fail(error, ERROR_TOO_LARGE,
                    "decoding took more than %" G_GUINT64_FORMAT " s (--worker-time)",
                    limits->max_seconds);
    /* GLib traps when an allocation fails. */
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGTRAP) {
        g_autofree char *limit = g_format_size_full(limits->max_memory, G_FORMAT_SIZE_IEC_UNITS);
        return fail(error, ERROR_TOO_LARGE,
                    "decoding needs more than %s of memory (--worker-memory)", limit);
    }
    return fail(error, ERROR_DECODER_FAILED,
                "the decoder crashed on this input (%s); nothing was stored",
                WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it gave no result");
}

static bool run_worker(Supervisor *self, GError **error) {
    if (!spawn_worker(self, error))
        return false;
    GError *failure = NULL;
    feed_set_channel(self->task->feed, self->channel);
    converse(self, &failure);
    feed_set_channel(self->task->feed, -1);
    int status = 0;
    kill(self->worker, SIGKILL); /* one that has already died keeps its status */
    TEMP_FAILURE_RETRY(waitpid(self->worker, &status, 0));
    if (failure)
        g_propagate_error(error, failure);
    return !failure && (self->decoded->packed || blame_worker(self, status, error));
}

static bool accept_result(Decoded *decoded, GError **error) {
    g_autoptr(GError) fault = NULL;
    decoded->profile = profile_unpack(decoded->packed, &fault);
    if (!decoded->profile)
        return fail(error, ERROR_DECODER_FAILED, "the decoder's result is unusable: %s",
                    fault->message);
    return totals_compute(decoded, error);
}

bool supervise_decode(const DecodeTask *task, Decoded *decoded, GError **error) {
    Supervisor self = {.task = task, .decoded = decoded, .channel = -1};
    if (!(decoded->chunks = chunk_log_create(task->store, error)))
        return false;
    feed_wait(task->feed, 0, 0); /* a pipe that says nothing needs no process */
    slots_acquire(task->slots);
    bool done = run_worker(&self, error) && accept_result(decoded, error);
    slots_release(task->slots);
    fd_clear(&self.channel);
    return done;
}

void decoded_clear(Decoded *decoded) {
    g_clear_pointer(&decoded->profile, profile_free);
    g_clear_pointer(&decoded->packed, g_bytes_unref);
    g_clear_pointer(&decoded->chunks, chunk_log_free);
    g_clear_pointer(&decoded->function_names, g_string_chunk_free);
    vec_clear(&decoded->totals);
}
