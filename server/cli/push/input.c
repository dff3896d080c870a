#include "server/cli/push/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "server/cli/common/decode_path.h"

enum {
    COPY_SIZE = 256 << 10
};

static bool add_folder(PushInput *self, const char *folder, GError **error) {
    g_autoptr(GPtrArray) paths = recording_folder_files(folder, error);
    self->body = body_new(PACK_TAR);
    self->is_tar = true;
    for (unsigned i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "cannot open %s", path);
        if (!body_add(self->body, path_base_name(path), fd, error))
            return false;
    }
    return paths != NULL;
}

/* A pipe can be read only once, and the recording is needed twice: to send and to decode. */
static bool spool(PushInput *self, int pipe, GError **error) {
    if ((self->spool = create_scratch(NULL, error)) < 0)
        return false;
    g_free(self->path);
    self->path = g_strdup_printf("/proc/self/fd/%d", self->spool);
    g_autofree char *buffer = g_malloc(COPY_SIZE);
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(pipe, buffer, COPY_SIZE)));)
        if (got < 0 || !fd_write_all(self->spool, buffer, (size_t)got))
            return fail_errno(error, "cannot copy %s to %s", self->name, g_get_tmp_dir());
    return true;
}

static bool add_file(PushInput *self, const char *path, GError **error) {
    bool is_stdin = g_str_equal(path, "-");
    g_auto(Fd) fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return fail_errno(error, "cannot open %s", path);
    if ((is_stdin || !S_ISREG(file.st_mode)) && !spool(self, fd, error))
        return false;
    self->body = body_new(PACK_NOT);
    return body_add(self->body, self->name, self->spool < 0 ? fd : self->spool, error);
}

PushInput *push_input_open(const char *path, GError **error) {
    g_autofree char *name = g_path_get_basename(g_str_equal(path, "-") ? "upload" : path);
    g_autoptr(PushInput) self = g_new(PushInput, 1);
    *self = (PushInput){NULL, text_clean(name, strlen(name)), g_strdup(path), .spool = -1};
    bool opened =
        (g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder : add_file)(self, path, error);
    return opened ? g_steal_pointer(&self) : NULL;
}

bool push_input_add(PushInput *input, const char *name, int fd, GError **error) {
    if (!input->is_tar) {
        g_auto(Fd) recording = open(input->path, O_RDONLY | O_CLOEXEC);
        if (recording < 0)
            return fail_errno(error, "cannot open %s", input->name);
        body_free(input->body);
        input->body = body_new(PACK_TAR);
        input->is_tar = true;
        if (!body_add(input->body, "perf.data", recording, error))
            return false;
    }
    return body_add(input->body, name, fd, error);
}

void push_input_free(PushInput *input) {
    g_clear_pointer(&input->body, body_free);
    g_free(input->name);
    g_free(input->path);
    fd_clear(&input->spool);
    g_free(input);
}
