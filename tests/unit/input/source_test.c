/* A source that fails is an error, and never passes for a recording that is cut short. */
#include "tests/unit/support/decoding.h"

typedef struct {
    Source source;
    const GString *data;
    size_t fails_at;
} FailingSource;

static ssize_t read_until_failure(Source *source, uint64_t offset, void *buffer, size_t size,
                                  GError **error) {
    const FailingSource *self = (FailingSource *)source;
    if (offset >= self->fails_at) {
        error_set(error, ERROR_DISK_FULL, "the disk is full");
        return -1;
    }
    size = MIN(size, self->fails_at - offset);
    memcpy(buffer, self->data->str + offset, size);
    return (ssize_t)size;
}

static void test_failure_anywhere_is_passed_on(Writer *w) {
    writer_start_app(w);
    for (int i = 0; i < 100; i++)
        write_hit(w, APP);
    for (w->layout = LAYOUT_FILE; w->layout <= LAYOUT_ATTRS_LAST; w->layout++) {
        g_auto(Bytes) file = writer_finish(w);
        for (size_t tenths = 0; tenths <= 10; tenths++) {
            FailingSource failing = {.source = {.read = read_until_failure, .seekable = tenths % 2},
                                     .data = file.data,
                                     .fails_at = (file.data->len - 1) * tenths / 10};
            g_autoptr(Decoded) decoded = decode_source(&failing.source, (DecodeOptions){0});
            g_assert_error(decoded->error, STACKYARD_ERROR, ERROR_DISK_FULL);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/source/failure-anywhere-is-passed-on", test_failure_anywhere_is_passed_on);
    return g_test_run();
}
