#include "server/query/groupings.h"

#include <inttypes.h>

#include "decoder/base/error.h"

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

static bool cpu_key(const SampleChunk *chunk, uint32_t index, uint64_t *key) {
    *key = chunk->column[COLUMN_CPU][index] - 1;
    return chunk->column[COLUMN_CPU][index] != 0;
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
    {"pid", .name = name_pid},
    {"tid", .name = name_tid},
    {"cpu", .name = name_number, .sample_key = cpu_key, .columns = 1 << COLUMN_CPU},
};

const Grouping *grouping_named(const char *by, GError **error) {
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (g_str_equal(groupings[i].by, by))
            return &groupings[i];
        g_string_append_printf(choices, "%s%s", i ? ", " : "", groupings[i].by);
    }
    error_set(error, ERROR_BAD_PARAMETER, "by: \"%s\" is not one of %s", by, choices->str);
    return NULL;
}
