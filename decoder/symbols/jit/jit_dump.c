#include "decoder/symbols/jit/jit_dump.h"

#include "decoder/base/error.h"
#include "decoder/base/index_map.h"
#include "decoder/base/text.h"

enum {
    MAGIC = 0x4A695444,
    FLAG_CYCLES = 1,
    HEADER_SIZE = 40,
    RECORD_PREFIX_SIZE = 16,
    MAX_PADDING = 8,
    LOAD_FIELDS_SIZE = 56,
    HIGHEST_PLAUSIBLE_KIND = 0xff,
    /* V8 and LLVM add this to the addresses of lines, for the ELF header of `perf inject`. */
    INJECTED_HEADER_SIZE = 0x40,
};
#define V8_PADDING 0xDEADBEEF

typedef enum {
    KIND_LOAD,
    KIND_MOVE,
    KIND_LINES,
    KIND_CLOSE,
    KIND_UNWINDING,
} RecordKind;

struct JitDump {
    JitDumpHeader header;
    const uint8_t *file;
    bool damaged;
    Vec(JitCode) codes;   /* in the file's order */
    JitSpans spans;       /* their values index `codes`; NO_INDEX where code has left */
    uint64_t lowest_line; /* the least distance of any code's first line from its start */

    /* While reading. */
    IndexMap by_index;
    JitCode next; /* the lines and unwind rules that precede a load */
};

bool jit_dump_is_path(const char *path) {
    const char *name = path_base_name(path);
    if (!g_str_has_prefix(name, "jit-"))
        return false;
    name += strlen("jit-");
    size_t digits = strspn(name, "0123456789");
    return digits && g_str_equal(name + digits, ".dump");
}

bool jit_dump_read_header(Cursor file, JitDumpHeader *header) {
    file.big_endian = cursor_starts_with(file, "JiTD");
    Cursor in = file;
    uint32_t magic = cursor_u32(&in);
    cursor_skip(&in, 4); /* the version */
    uint32_t size = cursor_u32(&in);
    header->elf_machine = (uint16_t)cursor_u32(&in);
    header->from_v8 = cursor_u32(&in) == V8_PADDING;
    header->pid = cursor_u32(&in);
    cursor_skip(&in, 8); /* a time, on a clock of the runtime's choice */
    header->counts_cycles = cursor_u64(&in) & FLAG_CYCLES;
    cursor_skip(&file, size);
    header->records = file;
    cursor_skip(&file, 8);
    header->first_time = cursor_u64(&file);
    return magic == MAGIC && size >= HEADER_SIZE && !in.failed;
}

static void read_load(JitDump *dump, Cursor in, uint64_t time, uint64_t stated_end) {
    JitCode code = dump->next;
    dump->next = (JitCode){0};
    cursor_skip(&in, 16); /* pid, tid and the address again */
    uint64_t address = cursor_u64(&in);
    code.size = cursor_u64(&in);
    uint64_t index = cursor_u64(&in);
    if (in.failed)
        return;
    if (code.address != address)
        code.lines = (Cursor){0};
    code.address = address;
    code.name = cursor_text(&in);
    code.offset = (uint64_t)(in.at - dump->file);
    /* Code that cannot be named still replaces what was there. Only the code bytes may be
     * truncated. */
    if (code.name.end == in.end || code.size > stated_end - code.offset) {
        jit_spans_add(&dump->spans, address, code.size, time, NO_INDEX);
        return;
    }
    Cursor lines = code.lines;
    if (cursor_left(&lines)) {
        uint64_t distance = cursor_u64(&lines) - address;
        dump->lowest_line = MIN(dump->lowest_line, distance);
    }
    uint32_t number = vec_push(&dump->codes, code);
    index_map_intern(&dump->by_index, index, 0, number);
    jit_spans_add(&dump->spans, address, code.size, time, number);
}

static void read_move(JitDump *dump, Cursor in, uint64_t time) {
    cursor_skip(&in, 16);
    uint64_t from = cursor_u64(&in), to = cursor_u64(&in), size = cursor_u64(&in);
    uint32_t code = index_map_find(&dump->by_index, cursor_u64(&in), 0);
    if (in.failed)
        return;
    if (code >= dump->codes.count || dump->codes.at[code].size != size)
        code = NO_INDEX;
    jit_spans_add(&dump->spans, from, size, time, NO_INDEX);
    jit_spans_add(&dump->spans, to, size, time, code);
}

static Cursor take_line(Cursor *lines, uint64_t *address, uint32_t *line) {
    *address = cursor_u64(lines);
    *line = cursor_u32(lines);
    cursor_skip(lines, 4); /* a discriminator */
    return cursor_text(lines);
}

/* The format's way to say "as in the entry before". */
static bool is_same_file(Cursor name) {
    return cursor_left(&name) == 1 && cursor_starts_with(name, "\xff");
}

static bool is_file_name(Cursor name) {
    return is_same_file(name) || text_is_clean((const char *)name.at, cursor_left(&name));
}

/* Node.js 20 writes freed memory for some file names, which misaligns the later entries. */
static void read_lines(JitDump *dump, Cursor in) {
    dump->next.address = cursor_u64(&in);
    uint64_t count = cursor_u64(&in), address = 0;
    uint32_t line = 0;
    Cursor lines = in;
    for (; count && !in.failed; count--)
        if (!is_file_name(take_line(&in, &address, &line)))
            cursor_fail(&in);
    lines.end = in.failed || cursor_left(&in) > MAX_PADDING ? lines.at : in.at;
    dump->next.lines = lines;
}

static void read_unwinding(JitDump *dump, Cursor in) {
    uint64_t size = cursor_u64(&in), search_table_size = cursor_u64(&in);
    cursor_skip(&in, 8);
    dump->next.eh_frame = cursor_take(&in, size - search_table_size);
}

/* False if there is no whole record here. */
static bool read_record(JitDump *dump, Cursor *in) {
    uint64_t start = (uint64_t)(in->at - dump->file);
    uint32_t kind = cursor_u32(in), size = cursor_u32(in);
    uint64_t time = cursor_u64(in);
    if (in->failed || size < RECORD_PREFIX_SIZE || kind > HIGHEST_PLAUSIBLE_KIND)
        return false;
    size_t body_size = size - RECORD_PREFIX_SIZE;
    Cursor body = cursor_take(in, MIN(body_size, cursor_left(in)));
    if (kind == KIND_LOAD)
        read_load(dump, body, time, start + size);
    else if (kind == KIND_MOVE)
        read_move(dump, body, time);
    else if (kind == KIND_LINES)
        read_lines(dump, body);
    else if (kind == KIND_UNWINDING)
        read_unwinding(dump, body);
    return cursor_left(&body) == body_size;
}

static bool starts_load(const JitDump *dump, Cursor in) {
    Cursor record = in;
    uint32_t kind = cursor_u32(&in), size = cursor_u32(&in);
    uint64_t time = cursor_u64(&in);
    if (kind != KIND_LOAD || cursor_u32(&in) != dump->header.pid || time < dump->header.first_time)
        return false;
    cursor_skip(&in, 4);
    uint64_t mapped_address = cursor_u64(&in), address = cursor_u64(&in);
    uint64_t code_size = cursor_u64(&in);
    if (!address || address != mapped_address || size <= LOAD_FIELDS_SIZE ||
        size > cursor_left(&record) || code_size >= size - LOAD_FIELDS_SIZE)
        return false;
    return record.at[size - code_size - 1] == '\0'; /* the end of its name */
}

/* A forked child flushes its copy of the parent's buffer into the parent's file, so a run of bytes
 * that starts inside a record appears twice. */
static Cursor skip_to_next_load(JitDump *dump, Cursor in) {
    dump->next = (JitCode){0};
    do
        cursor_skip(&in, 1);
    while (cursor_left(&in) && !starts_load(dump, in));
    return in;
}

static bool read_records(JitDump *dump, Cursor file, GError **error) {
    if (!jit_dump_read_header(file, &dump->header))
        return fail(error, ERROR_MALFORMED, "it does not start as a jitdump does");
    for (Cursor in = dump->header.records; cursor_left(&in);) {
        if (dump->spans.list.count >= MAX_JIT_DUMP_RECORDS)
            return fail(error, ERROR_TOO_LARGE, "it loads or moves code more than %d times",
                        MAX_JIT_DUMP_RECORDS);
        Cursor record = in;
        if (read_record(dump, &in))
            continue;
        dump->damaged = true;
        /* Dump offsets must be unique, so nothing is read from inside a load that was accepted. */
        const JitCode *last = dump->codes.count ? &dump->codes.at[dump->codes.count - 1] : NULL;
        if (last && dump->file + last->offset > record.at)
            break;
        in = skip_to_next_load(dump, record);
    }
    return true;
}

JitDump *jit_dump_read(Cursor file, GError **error) {
    JitDump *dump = g_new0(JitDump, 1);
    dump->file = file.at;
    dump->lowest_line = UINT64_MAX;
    bool read = read_records(dump, file, error);
    index_map_clear(&dump->by_index);
    if (!read)
        g_clear_pointer(&dump, jit_dump_free);
    return dump;
}

void jit_dump_free(JitDump *dump) {
    vec_clear(&dump->codes);
    jit_spans_clear(&dump->spans);
    g_free(dump);
}

const JitDumpHeader *jit_dump_header(const JitDump *dump) {
    return &dump->header;
}

bool jit_dump_is_damaged(const JitDump *dump) {
    return dump->damaged;
}

static uint64_t dump_offset_in(const JitDump *dump, const JitSpan *span, uint64_t address) {
    if (!span || span->value == NO_INDEX)
        return 0;
    return dump->codes.at[span->value].offset + (address - span->start);
}

uint64_t jit_dump_locate(JitDump *dump, uint64_t address, uint64_t time, TimeRange *holds) {
    return dump_offset_in(dump, jit_spans_find_during(&dump->spans, address, time, holds), address);
}

uint64_t jit_dump_locate_timeless(JitDump *dump, uint64_t address) {
    const JitSpan *last = jit_spans_find(&dump->spans, address, END_OF_TIME);
    bool replaced = last && last->since && jit_spans_find(&dump->spans, address, last->since - 1);
    return replaced || (last && !last->since) ? 0 : dump_offset_in(dump, last, address);
}

static int by_dump_offset(const void *key, const void *element) {
    uint64_t dump_offset = *(const uint64_t *)key;
    const JitCode *code = element;
    return dump_offset < code->offset ? -1 : dump_offset - code->offset >= code->size;
}

const JitCode *jit_dump_code(const JitDump *dump, uint64_t dump_offset) {
    if (!dump->codes.count)
        return NULL;
    return bsearch(&dump_offset, dump->codes.at, dump->codes.count, sizeof(JitCode),
                   by_dump_offset);
}

uint32_t jit_dump_line(const JitDump *dump, const JitCode *code, uint64_t dump_offset,
                       Cursor *file) {
    uint64_t wanted = code->address + (dump_offset - code->offset);
    if (dump->header.from_v8 || dump->lowest_line == INJECTED_HEADER_SIZE)
        wanted += INJECTED_HEADER_SIZE;
    uint32_t found = 0;
    *file = (Cursor){0};
    for (Cursor lines = code->lines; cursor_left(&lines);) {
        uint64_t address = 0;
        uint32_t line = 0;
        Cursor name = take_line(&lines, &address, &line);
        if (address > wanted)
            break;
        found = line;
        if (!is_same_file(name))
            *file = name;
    }
    return found;
}
