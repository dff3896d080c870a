#include "decoder/formats/perf/file/header.h"

#include "decoder/base/error.h"

enum {
    MAX_PREFIX_SIZE = 64 << 20,
    MAX_TRAILER_SIZE = 512 << 20,
    SECTION_SIZE = 16
};

typedef struct {
    uint64_t offset, size;
} Section;

/* A part of the file, in memory. */
typedef struct {
    uint64_t offset;
    GString *bytes;
} Span;

static void span_clear(Span *span) {
    g_string_free(span->bytes, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Span, span_clear)

static Section read_section(Cursor *in) {
    Section section = {.offset = cursor_u64(in)};
    section.size = cursor_u64(in);
    return section;
}

/* Returns a failed cursor unless the span holds the whole section. */
static Cursor span_section(const Span *span, Section section, bool big_endian) {
    Cursor in = cursor_over(span->bytes->str, span->bytes->len, big_endian);
    cursor_skip(&in, section.offset - span->offset);
    return cursor_take(&in, section.size);
}

/* A pipe whose 16-byte header is missing starts with the record of its first attribute. */
static bool starts_with_attr(Cursor in, bool big_endian) {
    in.big_endian = big_endian;
    bool is_attr = cursor_u32(&in) == RECORD_HEADER_ATTR && cursor_u16(&in) == 0;
    uint32_t size = cursor_u16(&in), attr_size = attr_stated_size(in);
    return is_attr && attr_size % 8 == 0 && attr_size >= 64 && attr_size < size && size % 8 == 0;
}

ssize_t header_find(Cursor head) {
    if (starts_with_attr(head, false) || starts_with_attr(head, true))
        return 0;
    if (cursor_starts_with(head, MAGIC) || cursor_starts_with(head, SWAPPED_MAGIC) ||
        cursor_starts_with(head, OLD_MAGIC))
        return 0;
    static const char pipes[][PIPE_HEADER_SIZE + 1] = {MAGIC "\x10",
                                                       SWAPPED_MAGIC "\0\0\0\0\0\0\0\x10"};
    for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++) {
        const uint8_t *found = memmem(head.at, cursor_left(&head), pipes[i], PIPE_HEADER_SIZE);
        if (found && found[-1] == '\n')
            return found - head.at;
    }
    return -1;
}

/* The bitmap is an array of the recorder's longs, whose width matters only on a big-endian machine.
 * There, the bit for the host name, which is always set, reveals the width. */
static void read_feature_bits(Header *header, Cursor *in) {
    for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
        header->features[i] = cursor_u64(in);
    if (header->big_endian && !header_has_feature(header, FEATURE_HOSTNAME))
        for (size_t i = 0; i < G_N_ELEMENTS(header->features); i++)
            header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
}

static void load_trailer(Header *header, Window *input, Span *trailer, Features *features) {
    header->trailer_read = true;
    if (header->data_end == UINT64_MAX)
        return;
    trailer->offset = header->data_end;
    window_look_ahead(input, trailer->offset, MAX_TRAILER_SIZE, trailer->bytes);
    header->noted_span = span_note_read(trailer->bytes->str, trailer->bytes->len);
    Cursor table = cursor_over(trailer->bytes->str, trailer->bytes->len, header->big_endian);
    for (unsigned feature = 0; feature < 8 * sizeof header->features; feature++) {
        if (!header_has_feature(header, feature))
            continue;
        Section section = read_section(&table);
        Cursor body = span_section(trailer, section, header->big_endian);
        if (table.failed || (body.failed && section.size))
            header->trailer_cut = true;
        else
            features_set(features, feature, body);
    }
}

void header_read_trailer(Header *header, Window *input, Features *features) {
    g_auto(Span) trailer = {.bytes = g_string_new(NULL)};
    if (!header->trailer_read)
        load_trailer(header, input, &trailer, features);
}

static bool read_attr_table(const Span *span, Section section, uint64_t stride, bool big_endian,
                            Attrs *attrs, GError **error) {
    Cursor table = span_section(span, section, big_endian);
    if (table.failed || stride <= SECTION_SIZE || section.size < stride)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data's list of events is missing, cut short or damaged; without it "
                    "no sample can be read");
    size_t id_bytes = 0; /* entries that share their ids could make this quadratic */
    while (cursor_left(&table) >= stride) {
        Cursor attr = cursor_take(&table, stride - SECTION_SIZE);
        Cursor ids = span_section(span, read_section(&table), big_endian);
        if ((id_bytes += cursor_left(&ids)) > span->bytes->len)
            return fail(error, ERROR_MALFORMED, "the perf.data's event ids are damaged");
        if (!attrs_add(attrs, attr, ids, error))
            return false;
    }
    return true;
}

static bool starts_records(Cursor in) {
    enum {
        ENOUGH = 8,
        HIGHEST_KNOWN_TYPE = 90
    };
    for (int seen = 0; seen < ENOUGH; seen++) {
        uint32_t type = cursor_u32(&in);
        cursor_skip(&in, 2);
        uint16_t size = cursor_u16(&in);
        cursor_skip(&in, (uint64_t)size - RECORD_HEADER_SIZE);
        if (in.failed || type == 0 || type > HIGHEST_KNOWN_TYPE)
            return false;
    }
    return true;
}

/* Moves past the remains of a record whose beginning was overwritten. */
static void find_next_record(Window *input, bool big_endian) {
    window_has(input, WINDOW_MAX_PEEK);
    for (size_t skip = 0; skip < MIN(window_size(input), UINT16_MAX); skip += 4) {
        if (starts_records(cursor_over(input->at + skip, window_size(input) - skip, big_endian))) {
            input->at += skip;
            return;
        }
    }
}

static bool read_file_header(Header *header, uint64_t size, Window *input, Attrs *attrs,
                             Features *features, GError **error) {
    if (size < OLD_FILE_HEADER_SIZE || size > WINDOW_MAX_PEEK)
        return fail(error, ERROR_MALFORMED,
                    "the input starts like a perf.data, but its header is damaged; was it copied "
                    "as text?");
    if (!window_has(input, size))
        return fail(error, ERROR_MALFORMED, "the perf.data ends inside its header; copy it again");
    Cursor in =
        cursor_over(input->at + PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE, header->big_endian);
    uint64_t stride = cursor_u64(&in);
    Section table = read_section(&in), data = read_section(&in);
    read_section(&in);
    read_feature_bits(header, &in);
    if (data.offset < size || data.offset > MAX_PREFIX_SIZE || data.size > INT64_MAX)
        return fail(error, ERROR_MALFORMED,
                    "the perf.data's header does not say where its samples are; it is damaged");
    header->data_end = data.size ? data.offset + data.size : UINT64_MAX;

    g_auto(Span) span = {.bytes = g_string_new(NULL)};
    /* `perf inject` from a pipe puts the attributes last or, in some releases, over the records. */
    bool attrs_come_last = table.offset >= header->data_end;
    header->repaired = !attrs_come_last && table.offset >= data.offset &&
                       table.offset < MAX_PREFIX_SIZE && table.size < MAX_PREFIX_SIZE;
    window_consume(input, header->repaired ? table.offset + table.size : data.offset,
                   attrs_come_last ? NULL : span.bytes);
    if (header->repaired)
        find_next_record(input, header->big_endian);
    if (attrs_come_last)
        load_trailer(header, input, &span, features);
    if (window_offset(input) > header->data_end)
        header->data_end = window_offset(input);
    return read_attr_table(&span, table, stride, header->big_endian, attrs, error);
}

bool header_read(Header *header, Window *input, Attrs *attrs, Features *features, GError **error) {
    ssize_t start = header_find(cursor_over(input->at, window_size(input), false));
    if (start < 0)
        return fail(error, ERROR_UNKNOWN_FORMAT, "the input does not start as a perf.data does");
    window_consume(input, (uint64_t)start, NULL);
    Cursor head = cursor_over(input->at, window_size(input), false);
    if (starts_with_attr(head, false) || starts_with_attr(head, true)) {
        *header = (Header){.big_endian = starts_with_attr(head, true),
                           .is_pipe = true,
                           .data_end = UINT64_MAX,
                           .repaired = true};
        return true;
    }
    if (!window_has(input, PIPE_HEADER_SIZE))
        return fail(error, ERROR_MALFORMED, "the perf.data ends inside its header; copy it again");
    *header = (Header){.big_endian = input->at[0] == SWAPPED_MAGIC[0], .data_end = UINT64_MAX};
    uint64_t size = load_u64(input->at + 8, header->big_endian);
    header->is_pipe = size == PIPE_HEADER_SIZE;
    if (header->is_pipe)
        return window_consume(input, size, NULL);
    return read_file_header(header, size, input, attrs, features, error);
}
