#include "server/cli/record/span.h"

#include <errno.h>
#include <fcntl.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/formats/perf/file/span_note.h"

/* Each ping wakes perf, so they grow rarer as the recording grows longer. */
enum {
    SHORTEST_PAUSE = 10 * 1000 * 1000,
    PAUSES_IN_SPAN = 200
};

static uint64_t now(void) {
    return (uint64_t)g_get_monotonic_time() * 1000;
}

/* Open at both ends, it neither blocks nor raises SIGPIPE. */
static int open_fifo(const char *path) {
    return mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
}

char *span_watch_open(SpanWatch *watch, GError **error) {
    *watch = (SpanWatch){g_dir_make_tmp("stackyard-XXXXXX", error), -1, -1};
    if (!watch->folder)
        return NULL;
    g_autofree char *control = g_build_filename(watch->folder, "control", NULL);
    g_autofree char *answers = g_build_filename(watch->folder, "ack", NULL);
    if ((watch->control = open_fifo(control)) >= 0 && (watch->answers = open_fifo(answers)) >= 0)
        return g_strdup_printf("fifo:%s,%s", control, answers);
    error_set(error, ERROR_INTERNAL, "cannot make a FIFO in %s (set TMPDIR): %s", watch->folder,
              g_strerror(errno));
    return NULL;
}

void span_watch_clear(SpanWatch *watch) {
    if (!watch->folder)
        return;
    fd_clear(&watch->control);
    fd_clear(&watch->answers);
    g_autofree char *control = g_build_filename(watch->folder, "control", NULL);
    g_autofree char *answers = g_build_filename(watch->folder, "ack", NULL);
    unlink(control);
    unlink(answers);
    rmdir(watch->folder);
    g_clear_pointer(&watch->folder, g_free);
}

/* perf answers between the ping and the reading of the answer. So it had started by the time the
 * first one was read, and had not stopped when the last ping went. */
uint64_t span_watch_poll(SpanWatch *watch) {
    char answer[16];
    if (watch->pinged_at && read(watch->answers, answer, sizeof answer) > 0) {
        if (!watch->span.start)
            watch->span.start = now();
        watch->span.end = watch->pinged_at;
        watch->pinged_at = 0;
    }
    if (watch->folder && !watch->pinged_at) {
        watch->pinged_at = now();
        fd_write_all(watch->control, "ping\n", strlen("ping\n"));
    }
    return MAX(SHORTEST_PAUSE,
               watch->span.start ? (now() - watch->span.start) / PAUSES_IN_SPAN : 0);
}

static bool append_note(const char *recording, Interval span, GError **error) {
    bool is_folder = g_file_test(recording, G_FILE_TEST_IS_DIR);
    g_autofree char *path = g_build_filename(recording, is_folder ? "data" : NULL, NULL);
    g_auto(Fd) fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    SpanNote note = span_note_of(span);
    return (fd >= 0 && fd_write_all(fd, &note, sizeof note)) ||
           fail(error, ERROR_INTERNAL, "cannot note in %s when the recording ended: %s", path,
                g_strerror(errno));
}

/* When perf finished this piece of --switch-output, and so began the next. */
static uint64_t time_written(const char *path) {
    struct stat file = {0};
    stat(path, &file);
    int64_t written = file.st_mtim.tv_sec * G_USEC_PER_SEC + file.st_mtim.tv_nsec / 1000;
    int64_t age = g_get_real_time() - written;
    return (uint64_t)MAX(g_get_monotonic_time() - age, 0) * 1000;
}

bool span_watch_write(const SpanWatch *watch, const GPtrArray *recordings, GError **error) {
    Interval rest = watch->span;
    for (unsigned i = 0; i < recordings->len && rest.start < rest.end; i++) {
        const char *path = recordings->pdata[i];
        uint64_t end = i + 1 < recordings->len ? time_written(path) : rest.end;
        end = CLAMP(end, rest.start, rest.end);
        if (!append_note(path, (Interval){rest.start, end}, error))
            return false;
        rest.start = end;
    }
    return true;
}
