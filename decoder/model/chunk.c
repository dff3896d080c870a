/* A chunk's sections: its span, in the envelope's head; then its count, and a varint for each
 * sample in each column that is not all zeros. Tally indices are coded as in index_code.h, and the
 * other columns as zigzag differences. */
#include "decoder/model/chunk.h"

#include "decoder/base/error.h"
#include "decoder/base/varint.h"
#include "decoder/model/compress.h"
#include "decoder/model/index_code.h"
#include "decoder/model/sections.h"

/* The sections' tags. */
enum {
    CHUNK_SPAN = 0, /* its start and its length */
    CHUNK_COUNT = 1,
    CHUNK_COLUMNS = 16, /* plus the Column */
    CHUNK_SECTIONS = CHUNK_COLUMNS + COLUMN_COUNT
};

/* Both leave room for sections that are not known here. */
enum {
    MAX_HEAD_SIZE = 1024,
    MAX_CHUNK_SIZE = 2 * COLUMN_COUNT * CHUNK_SAMPLES * VARINT_MAX_SIZE,
};

static uint8_t *pack_tallies(const uint32_t *tallies, uint32_t count, uint8_t *at) {
    IndexCode code = {0};
    for (uint32_t i = 0; i < count; i++)
        at = varint_store(at, index_encode(&code, tallies[i]));
    return at;
}

static uint8_t *pack_differences(const uint64_t *values, uint32_t count, uint8_t *at) {
    for (uint64_t i = 0, previous = 0; i < count; previous = values[i++])
        at = varint_store(at, zigzag(values[i] - previous));
    return at;
}

static void pack_column(const ChunkColumns *chunk, Column column, GString *out) {
    size_t begun = section_begin(out, CHUNK_COLUMNS + column);
    g_string_set_size(out, begun + (size_t)chunk->count * VARINT_MAX_SIZE);
    uint8_t *start = (uint8_t *)out->str + begun;
    const uint8_t *end = column == COLUMN_TALLY
                             ? pack_tallies(chunk->tallies, chunk->count, start)
                             : pack_differences(chunk->column[column], chunk->count, start);
    g_string_truncate(out, begun + (size_t)(end - start));
    section_end(out, begun);
}

GBytes *sample_chunk_pack(const ChunkColumns *chunk, GString *scratch) {
    GString *out = g_string_truncate(scratch, 0);
    size_t begun = section_begin(out, CHUNK_SPAN);
    varint_append(out, chunk->span.start);
    varint_append(out, chunk->span.end - chunk->span.start);
    section_end(out, begun);
    size_t head_size = out->len;
    begun = section_begin(out, CHUNK_COUNT);
    varint_append(out, chunk->count);
    section_end(out, begun);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (column == COLUMN_TALLY ? chunk->tallies != NULL : chunk->column[column] != NULL)
            pack_column(chunk, column, out);
    return blob_compress_with_head(out->str, out->len, head_size);
}

static bool unpack_differences(Cursor bytes, uint64_t *values, uint32_t count) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < count; i++)
        values[i] = value += unzigzag(cursor_varint(&bytes));
    return !bytes.failed;
}

static bool unpack_tallies(Cursor bytes, const Profile *profile, uint64_t *values, uint32_t count) {
    const uint32_t *merged = profile->merged_tallies.count ? profile->merged_tallies.at : NULL;
    uint32_t limit = merged ? profile->merged_tallies.count : profile->tallies.count;
    bool all_zero = !cursor_left(&bytes);
    IndexCode code = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t index = all_zero ? 0 : index_decode(&code, &bytes);
        if (index >= limit)
            return false;
        values[i] = merged ? merged[index] : index;
    }
    return !bytes.failed;
}

bool sample_chunk_unpack(GBytes *packed, const Profile *profile, uint32_t columns,
                         SampleChunk *chunk, GError **error) {
    g_autoptr(GBytes) plain = blob_expand(packed, MAX_CHUNK_SIZE, error);
    if (!plain)
        return false;
    Cursor sections[CHUNK_SECTIONS];
    bool sound = sections_read(cursor_over_bytes(plain), sections, CHUNK_SECTIONS);
    uint64_t count = cursor_varint(&sections[CHUNK_COUNT]);
    sound &= !sections[CHUNK_COUNT].failed && count <= CHUNK_SAMPLES;
    chunk->count = sound ? (uint32_t)count : 0;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        Cursor bytes = sections[CHUNK_COLUMNS + column];
        uint64_t *values = chunk->column[column];
        if (column == COLUMN_TALLY)
            sound &= unpack_tallies(bytes, profile, values, chunk->count);
        else if (columns & 1u << column && cursor_left(&bytes))
            sound &= unpack_differences(bytes, values, chunk->count);
        else if (columns & 1u << column)
            memset(values, 0, chunk->count * sizeof *values);
    }
    return sound || fail(error, ERROR_INTERNAL, "a chunk of samples is damaged");
}

bool sample_chunk_span(GBytes *packed, Interval *span) {
    g_autoptr(GBytes) head = blob_expand_head(packed, MAX_HEAD_SIZE, NULL);
    Cursor sections[CHUNK_SPAN + 1], *in = &sections[CHUNK_SPAN];
    if (!head || !sections_read(cursor_over_bytes(head), sections, G_N_ELEMENTS(sections)))
        return false;
    span->start = cursor_varint(in);
    return !__builtin_add_overflow(span->start, cursor_varint(in), &span->end) && !in->failed;
}

/* An instant's interval ends where it starts, so a span's end counts as inside it. */
bool sample_chunk_may_overlap(GBytes *packed, Interval range) {
    Interval span;
    return !sample_chunk_span(packed, &span) || (span.start < range.end && span.end >= range.start);
}
