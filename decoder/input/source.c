#include "decoder/input/source.h"

#include "decoder/base/error.h"
#include "decoder/base/fd.h"

enum {
    COPY_SIZE = 256 << 10
};

void source_free(Source *source) {
    if (source->free)
        source->free(source);
    g_free(source);
}

typedef struct {
    Source source;
    int fd;
} FdSource;

static ssize_t read_file(int fd, uint64_t offset, void *buffer, size_t size, GError **error) {
    if (offset > INT64_MAX - size)
        return 0;
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, buffer, size, (off_t)offset));
    if (got < 0)
        error_set_errno(error, "cannot read the input");
    return got;
}

static ssize_t read_fd(Source *source, uint64_t offset, void *buffer, size_t size, GError **error) {
    int fd = ((FdSource *)source)->fd;
    if (source->seekable)
        return read_file(fd, offset, buffer, size, error);
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, size));
    if (got < 0)
        error_set_errno(error, "cannot read the input");
    return got;
}

static Extent extent_of_fd(Source *source, uint64_t offset) {
    int fd = ((FdSource *)source)->fd;
    uint64_t end = (uint64_t)MAX(lseek(fd, 0, SEEK_END), 0);
    return (Extent){fd, offset, end - MIN(end, offset)};
}

Source *source_from_fd(int fd) {
    FdSource *self = g_new(FdSource, 1);
    *self = (FdSource){
        {.read = read_fd, .seekable = lseek(fd, 0, SEEK_CUR) >= 0, .extent = extent_of_fd}, fd};
    return &self->source;
}

typedef struct {
    Source source;
    const uint8_t *data;
    size_t size;
} MemorySource;

static ssize_t read_memory(Source *source, uint64_t offset, void *buffer, size_t size,
                           G_GNUC_UNUSED GError **error) {
    const MemorySource *self = (MemorySource *)source;
    if (offset >= self->size)
        return 0;
    size = MIN(size, self->size - offset);
    memcpy(buffer, self->data + offset, size);
    return (ssize_t)size;
}

Source *source_from_memory(const void *data, size_t size) {
    MemorySource *self = g_new(MemorySource, 1);
    *self = (MemorySource){{.read = read_memory, .seekable = true}, data, size};
    return &self->source;
}

typedef struct {
    Source source;
    Source *whole;
    uint64_t start, size;
} PartSource;

static ssize_t read_part(Source *source, uint64_t offset, void *buffer, size_t size,
                         GError **error) {
    const PartSource *self = (PartSource *)source;
    if (offset >= self->size)
        return 0;
    return self->whole->read(self->whole, self->start + offset, buffer,
                             MIN(size, self->size - offset), error);
}

static Extent extent_of_part(Source *source, uint64_t offset) {
    const PartSource *self = (PartSource *)source;
    Extent extent = source_extent(self->whole, self->start + offset);
    extent.size = MIN(extent.size, self->size - MIN(self->size, offset));
    return extent;
}

Source *source_part(Source *whole, uint64_t offset, uint64_t size) {
    PartSource *self = g_new(PartSource, 1);
    *self = (PartSource){
        {.read = read_part, .seekable = true, .extent = extent_of_part}, whole, offset, size};
    return &self->source;
}

bool scratch_write(const Scratch *scratch, int fd, const void *data, size_t size, GError **error) {
    if (scratch->reserve && !scratch->reserve(scratch->context, size, error))
        return false;
    return fd_write_all(fd, data, size) || fail_errno(error, "cannot write a scratch file");
}

typedef struct {
    Source source;
    Source *stream;
    Scratch scratch;
    uint64_t streamed; /* how much was read in order; the scratch file starts here */
    int spill;
} SpillSource;

static bool spill_rest(SpillSource *self, GError **error) {
    self->spill = self->scratch.create(self->scratch.context, error);
    if (self->spill < 0)
        return false;
    g_autofree uint8_t *buffer = g_malloc(COPY_SIZE);
    for (uint64_t offset = self->streamed;;) {
        ssize_t got = self->stream->read(self->stream, offset, buffer, COPY_SIZE, error);
        if (got <= 0)
            return got == 0;
        if (!scratch_write(&self->scratch, self->spill, buffer, (size_t)got, error))
            return false;
        offset += (uint64_t)got;
    }
}

static ssize_t read_or_spill(Source *source, uint64_t offset, void *buffer, size_t size,
                             GError **error) {
    SpillSource *self = (SpillSource *)source;
    if (offset < self->streamed)
        return 0;
    if (self->spill < 0 && offset == self->streamed) {
        ssize_t got = self->stream->read(self->stream, offset, buffer, size, error);
        self->streamed += (uint64_t)MAX(got, 0);
        return got;
    }
    if (self->spill < 0 && !spill_rest(self, error))
        return -1;
    return read_file(self->spill, offset - self->streamed, buffer, size, error);
}

static void close_spill(Source *source) {
    fd_clear(&((SpillSource *)source)->spill);
}

Source *source_spill_on_seek(Source *stream, Scratch scratch) {
    SpillSource *self = g_new(SpillSource, 1);
    *self = (SpillSource){.source = {.read = read_or_spill, .free = close_spill, .seekable = true},
                          .stream = stream,
                          .scratch = scratch,
                          .spill = -1};
    return &self->source;
}

bool source_append(Source *source, uint64_t offset, uint64_t size, GString *out, GError **error) {
    for (ssize_t got = 1; size && got; size -= (uint64_t)got, offset += (uint64_t)got) {
        size_t had = out->len, step = MIN(size, COPY_SIZE);
        g_string_set_size(out, had + step);
        got = source->read(source, offset, out->str + had, step, error);
        g_string_truncate(out, had + (size_t)MAX(got, 0));
        if (got < 0)
            return false;
    }
    return true;
}
