#include "server/query/groupings.h"

#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/perf/file/data_source.h"

static void name_comm(const Profile *profile, uint64_t thread, GString *out) {
    Name comm = profile->threads.at[thread].comm;
    g_string_assign(out, comm ? profile_text(profile, comm) : UNKNOWN_FUNCTION);
}

static void name_pid(const Profile *profile, uint64_t thread, GString *out) {
    g_string_printf(out, "%d", profile->threads.at[thread].pid);
}

static void name_tid(const Profile *profile, uint64_t thread, GString *out) {
    g_string_printf(out, "%d", profile->threads.at[thread].tid);
}

static uint64_t value_of(const SampleView *sample, Column column) {
    return sample->chunk->column[column][sample->index];
}

static bool cpu_key(const SampleView *sample, uint64_t *key) {
    *key = value_of(sample, COLUMN_CPU) - 1;
    return value_of(sample, COLUMN_CPU) != 0;
}

static bool source_key(const SampleView *sample, uint64_t *key) {
    *key = value_of(sample, COLUMN_DATA_SOURCE);
    return *key || value_of(sample, COLUMN_DATA_ADDRESS);
}

static bool block_key(const SampleView *sample, uint64_t block_size, uint64_t *key) {
    uint64_t address = value_of(sample, COLUMN_DATA_ADDRESS);
    *key = address - address % block_size;
    return address != 0;
}

static bool cache_line_key(const SampleView *sample, uint64_t *key) {
    return block_key(sample, sample->cache_line, key);
}

static bool page_key(const SampleView *sample, uint64_t *key) {
    uint64_t recorded = value_of(sample, COLUMN_PAGE_SIZE);
    return block_key(sample, recorded ? recorded : 4096, key);
}

static void name_level(G_GNUC_UNUSED const Profile *profile, uint64_t source, GString *out) {
    memory_level_name(source, out);
}

static void name_address(G_GNUC_UNUSED const Profile *profile, uint64_t key, GString *out) {
    g_string_printf(out, "0x%" PRIx64, key);
}

static void name_number(G_GNUC_UNUSED const Profile *profile, uint64_t key, GString *out) {
    g_string_printf(out, "%" PRIu64, key);
}

static const Grouping groupings[] = {
    {"function", .tree_key = BY_FUNCTION},
    {"name", .tree_key = BY_NAME},
    {"module", .tree_key = BY_MODULE},
    {"line", .tree_key = BY_LINE},
    {"comm", .name = name_comm},
    {"pid", .name = name_pid, .is_by_id = true},
    {"tid", .name = name_tid, .is_by_id = true},
    {"tag:", KEYED_BY_TAG},
    {"label:", KEYED_BY_LABEL},
    {"cpu", .name = name_number, .sample_key = cpu_key, .columns = 1 << COLUMN_CPU},
    {"memory-level", .name = name_level, .sample_key = source_key,
     .columns = 1 << COLUMN_DATA_SOURCE | 1 << COLUMN_DATA_ADDRESS},
    {"cache-line", .name = name_address, .sample_key = cache_line_key,
     .columns = 1 << COLUMN_DATA_ADDRESS},
    {"page", .name = name_address, .sample_key = page_key,
     .columns = 1 << COLUMN_DATA_ADDRESS | 1 << COLUMN_PAGE_SIZE},
};

static bool is_named(const Grouping *grouping, const char *by) {
    return grouping->keying ? g_str_has_prefix(by, grouping->by) && by[strlen(grouping->by)]
                            : g_str_equal(grouping->by, by);
}

const Grouping *grouping_named(const char *by, GError **error) {
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (is_named(&groupings[i], by))
            return &groupings[i];
        g_string_append_printf(choices, "%s%s%s", i ? ", " : "", groupings[i].by,
                               groupings[i].keying ? "KEY" : "");
    }
    error_set(error, ERROR_BAD_PARAMETER, "by: \"%s\" is not one of %s", by, choices->str);
    return NULL;
}
