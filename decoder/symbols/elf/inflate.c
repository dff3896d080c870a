#include "decoder/symbols/elf/inflate.h"

#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include "decoder/base/async_task.h"
#include "decoder/base/fd.h"
#include "decoder/base/fuzzing.h"
#include "decoder/base/pages.h"

#define MAX_INFLATED_SIZE UINT32_MAX

enum {
    MIN_PREFETCH_SIZE = 1 << TABLE_BITS(16, 4),
    MAX_PREFETCHED_SIZE = 32 << 20,              /* for all sections together */
    MAX_SIZE_IN_MEMORY = 1 << TABLE_BITS(25, 8), /* of one section, if there is scratch space */
    STEP_SIZE = 1 << TABLE_BITS(18, 7),
};

typedef struct {
    AsyncTask task;
    Packed packed;
    uint8_t *plain;
} Inflation;

/* libdeflate, because zlib takes three times as long. */
static bool inflate_zlib(Cursor packed, uint8_t *out, size_t size) {
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool whole = state && libdeflate_zlib_decompress(state, packed.at, cursor_left(&packed), out,
                                                     size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return whole;
}

static bool inflate_at_once(const Packed *packed, uint8_t *out) {
    const Cursor *in = &packed->bytes;
    if (packed->method == PACKED_WITH_ZSTD)
        return ZSTD_decompress(out, packed->size, in->at, cursor_left(in)) == packed->size;
    return packed->method == PACKED_WITH_ZLIB && inflate_zlib(*in, out, packed->size);
}

static void run_inflation(void *context) {
    Inflation *self = context;
    uint64_t size = self->packed.size;
    self->plain = size <= MAX_INFLATED_SIZE ? with_huge_pages(g_try_malloc(size), size) : NULL;
    if (self->plain && !inflate_at_once(&self->packed, self->plain))
        g_clear_pointer(&self->plain, g_free);
}

static void inflation_free(gpointer data) {
    Inflation *self = data;
    async_task_cancel(&self->task);
    g_free(self->plain);
    g_free(self);
}

void inflater_clear(Inflater *inflater) {
    g_clear_pointer(&inflater->prefetched, g_hash_table_unref);
    inflater->prefetched_size = 0;
}

void inflater_prefetch(Inflater *inflater, const Packed *packed) {
    if (packed->size < MIN_PREFETCH_SIZE ||
        packed->size > MAX_PREFETCHED_SIZE - inflater->prefetched_size)
        return;
    if (!inflater->prefetched)
        inflater->prefetched = g_hash_table_new_full(NULL, NULL, NULL, inflation_free);
    inflater->prefetched_size += packed->size;
    Inflation *inflation = g_new(Inflation, 1);
    *inflation = (Inflation){async_task_make(run_inflation, inflation), *packed};
    g_hash_table_insert(inflater->prefetched, (gpointer)packed->bytes.at, inflation);
    async_task_submit(&inflation->task);
}

/* In a damaged file, different sections may start at the same offset. */
static bool is_same(const Packed *a, const Packed *b) {
    return a->method == b->method && a->bytes.end == b->bytes.end && a->size == b->size;
}

uint8_t *inflate_to_memory(Inflater *inflater, const Packed *packed) {
    Inflation *prefetched = inflater && inflater->prefetched
                                ? g_hash_table_lookup(inflater->prefetched, packed->bytes.at)
                                : NULL;
    if (!prefetched || !is_same(&prefetched->packed, packed)) {
        Inflation now = {.packed = *packed};
        run_inflation(&now);
        return now.plain;
    }
    async_task_finish(&prefetched->task);
    uint8_t *plain = g_steal_pointer(&prefetched->plain);
    g_hash_table_remove(inflater->prefetched, packed->bytes.at);
    return plain;
}

/* libdeflate cannot work in steps, so this uses zlib. */
typedef struct {
    ZSTD_DStream *zstd; /* NULL for zlib */
    z_stream zlib;
    ZSTD_inBuffer in;
    bool has_ended; /* a stream or a frame, with its checksum */
} Stream;

static bool stream_start(Stream *self, uint32_t method) {
    if (method == PACKED_WITH_ZSTD)
        self->zstd = ZSTD_createDStream();
    return self->zstd || (method == PACKED_WITH_ZLIB && inflateInit(&self->zlib) == Z_OK);
}

static void stream_clear(Stream *self) {
    ZSTD_freeDStream(self->zstd);
    inflateEnd(&self->zlib);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* False if the bytes are damaged, or give no more. */
static bool stream_step(Stream *self, ZSTD_outBuffer *out) {
    size_t start = self->in.pos;
    bool is_sound = false;
    if (self->zstd) {
        size_t result = ZSTD_decompressStream(self->zstd, out, &self->in);
        self->has_ended = result == 0;
        is_sound = !ZSTD_isError(result);
    } else {
        self->zlib.next_in = (Bytef *)self->in.src + start;
        self->zlib.avail_in = (uInt)(self->in.size - start);
        self->zlib.next_out = out->dst;
        self->zlib.avail_out = (uInt)out->size;
        int result = inflate(&self->zlib, Z_NO_FLUSH);
        self->in.pos = self->in.size - self->zlib.avail_in;
        out->pos = out->size - self->zlib.avail_out;
        self->has_ended = result == Z_STREAM_END;
        is_sound = self->has_ended || result == Z_OK;
    }
    return is_sound && (out->pos || self->in.pos > start);
}

static bool inflate_in_steps(const Packed *packed, Source *stored, int fd) {
    g_auto(Stream) stream = {0};
    if (!stream_start(&stream, packed->method))
        return false;
    g_autofree uint8_t *input = g_malloc(STEP_SIZE), *output = g_malloc(STEP_SIZE);
    for (uint64_t offset = 0, left = packed->size; left || !stream.has_ended;) {
        if (stream.in.pos == stream.in.size) {
            ssize_t got = stored->read(stored, offset, input, STEP_SIZE, NULL);
            if (got < 0)
                return false;
            stream.in = (ZSTD_inBuffer){input, (size_t)got};
            offset += (uint64_t)got;
        }
        ZSTD_outBuffer out = {output, STEP_SIZE};
        if (!stream_step(&stream, &out) || out.pos > left || !fd_write_all(fd, output, out.pos))
            return false;
        left -= out.pos;
    }
    return true;
}

int inflate_to_scratch(const Inflater *inflater, const Packed *packed, Source *stored) {
    if (!inflater || !inflater->create_scratch || packed->size <= MAX_SIZE_IN_MEMORY ||
        packed->size > MAX_INFLATED_SIZE)
        return -1;
    g_auto(Fd) fd = inflater->create_scratch(packed->size);
    return fd >= 0 && inflate_in_steps(packed, stored, fd) ? g_steal_fd(&fd) : -1;
}
