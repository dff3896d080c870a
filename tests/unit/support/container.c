/* What surrounds a writer's records: the header, the attributes and the features. */
#include "tests/unit/support/framing.h"

enum {
    FILE_HEADER_SIZE = 104,
    EVENT_DESC = 12,
    HEADER_ATTR = 64,
    HEADER_FEATURE = 80,
    IDS_SIZE = 8 * CPU_COUNT,
};

static uint64_t flag_word(const Writer *w, const EventSpec *event) {
    uint64_t flags = event->flags | (event->no_trailer ? 0 : BIT(FLAG_SAMPLE_ID_ALL));
    if (!w->big_endian)
        return flags | (uint64_t)event->precision << 15;
    uint64_t mirrored = 0; /* bit-fields fill from the top */
    for (unsigned bit = 0; bit < 64; bit++)
        mirrored |= (flags >> bit & 1) << (63 - bit);
    return mirrored | (uint64_t)event->precision << (64 - 15 - 2);
}

static void put_attr(Bytes *out, const Writer *w, const EventSpec *event) {
    size_t start = out->data->len;
    put_u32(out, event->type, w->attr_size);
    put_u64(out, event->config, event->period, event->fields, event->read_format,
            flag_word(w, event), 0, 0, 0, event->branch_type, event->user_registers);
    put_u32(out, event->fields & PERF_SAMPLE_STACK_USER ? 8192 : 0, event->clock);
    put_u64(out, event->interrupt_registers);
    put_u32(out, 0);
    put_u16(out, event->max_stack);
    put_filler(out, 0, w->attr_size);
    g_string_truncate(out->data, start + w->attr_size);
}

static void put_ids(Bytes *out, uint32_t event) {
    for (uint32_t cpu = 0; cpu < CPU_COUNT; cpu++)
        put_u64(out, event_id(event, cpu));
}

static bool has_feature(const Writer *w, unsigned feature) {
    return feature == EVENT_DESC ? w->events[0].name != NULL : w->features[feature].data != NULL;
}

static void put_feature(Bytes *out, const Writer *w, unsigned feature) {
    if (feature != EVENT_DESC) {
        put_bytes(out, &w->features[feature]);
        return;
    }
    put_u32(out, w->event_count, w->attr_size);
    for (uint32_t i = 0; i < w->event_count; i++) {
        put_attr(out, w, &w->events[i]);
        put_u32(out, CPU_COUNT);
        put_counted_text(out, w->events[i].name);
        put_ids(out, i);
    }
}

/* Gives the place of the size, for end_record. */
static size_t start_record(Bytes *out, uint32_t type) {
    put_u32(out, type);
    put_u16(out, 0, 0);
    return out->data->len - 2;
}

static void end_record(Bytes *out, size_t size_at) {
    set_number(out, size_at, 2, out->data->len - (size_at - 6));
}

static void put_pipe(Bytes *out, const Writer *w) {
    put_u64(out, 16);
    for (uint32_t i = 0; i < w->event_count; i++) {
        size_t record = start_record(out, HEADER_ATTR);
        put_attr(out, w, &w->events[i]);
        put_ids(out, i);
        end_record(out, record);
    }
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!has_feature(w, feature))
            continue;
        size_t record = start_record(out, HEADER_FEATURE);
        put_u64(out, feature);
        put_feature(out, w, feature);
        end_record(out, record);
    }
    put_records(out, w);
}

/* Makes the section at `section` cover what was written from `start` on. */
static void set_section(Bytes *out, size_t section, size_t start) {
    set_number(out, section, 8, start);
    set_number(out, section + 8, 8, out->data->len - start);
}

static void put_attr_table(Bytes *out, const Writer *w) {
    size_t ids = out->data->len;
    for (uint32_t i = 0; i < w->event_count; i++)
        put_ids(out, i);
    size_t table = out->data->len;
    for (uint32_t i = 0; i < w->event_count; i++) {
        put_attr(out, w, &w->events[i]);
        put_u64(out, ids + (size_t)i * IDS_SIZE, IDS_SIZE);
    }
    set_section(out, 24, table);
}

static void put_feature_bitmap(Bytes *out, const Writer *w) {
    unsigned bits = w->narrow_longs ? 32 : 64;
    for (unsigned first = 0; first < FEATURE_BITS; first += bits) {
        uint64_t word = 0;
        for (unsigned bit = 0; bit < bits; bit++)
            word |= (uint64_t)has_feature(w, first + bit) << bit;
        put_numbers(out, bits / 8, WORDS(word));
    }
}

static void put_features(Bytes *out, const Writer *w) {
    size_t section = out->data->len;
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
        put_filler(out, 0, has_feature(w, feature) ? 16 : 0);
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!has_feature(w, feature))
            continue;
        size_t start = out->data->len;
        put_feature(out, w, feature);
        set_section(out, section, start);
        section += 16;
    }
}

static void put_file(Bytes *out, const Writer *w) {
    put_u64(out, FILE_HEADER_SIZE, w->attr_size + 16, 0, 0, 0, 0, 0, 0);
    put_feature_bitmap(out, w);
    if (w->layout != LAYOUT_ATTRS_LAST)
        put_attr_table(out, w);
    size_t data = out->data->len;
    set_section(out, 40, data);
    put_records(out, w);
    if (w->layout == LAYOUT_KILLED)
        return;
    set_section(out, 40, data);
    put_features(out, w);
    if (w->layout == LAYOUT_ATTRS_LAST)
        put_attr_table(out, w);
}

Bytes writer_finish(const Writer *w) {
    Bytes out = bytes_new(w->big_endian);
    put_data(&out, w->big_endian ? "2ELIFREP" : "PERFILE2", 8);
    if (w->layout == LAYOUT_PIPE)
        put_pipe(&out, w);
    else
        put_file(&out, w);
    return out;
}

static void put_blob(Bytes *out, const char *text) {
    put_u64(out, strlen(text));
    put_data(out, text, strlen(text));
}

void put_tracing_data(Bytes *out, const char *system, const char *const *formats) {
    put_text(out, "\x17\x08\x44tracing0.6");
    put_u8(out, out->big_endian, 8);
    put_u32(out, 4096);
    put_text(out, "header_page");
    put_blob(out, "page");
    put_text(out, "header_event");
    put_blob(out, "event");
    put_u32(out, 0, 1);
    put_text(out, system);
    put_u32(out, g_strv_length((char **)formats));
    for (; *formats; formats++)
        put_blob(out, *formats);
    put_padding(out, 8);
}
