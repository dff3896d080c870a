/* The text forms that decoding.h declares. */
#include <inttypes.h>

#include "tests/unit/support/decoding.h"

static char *frame_text(const Profile *profile, const Location *location) {
    const Function *function =
        &profile->functions.at[profile->frames.at[location->first_frame].function];
    if (!function->unnamed || location->module == NO_MODULE)
        return g_strdup_printf(";%s", profile_text(profile, function->name));
    const char *path = profile_text(profile, profile->modules.at[location->module].path);
    return g_strdup_printf(";%s+%" PRIx64, path_base_name(path), location->address);
}

static char *stack_text(const Profile *profile, const Tally *tally) {
    GString *text = g_string_new(NULL);
    for (uint32_t at = tally->stack; at != EMPTY_STACK; at = profile->stacks.at[at].caller) {
        g_autofree char *frame = frame_text(profile, profile_leaf(profile, at));
        g_string_prepend(text, frame);
    }
    g_string_prepend(text, profile_text(profile, profile->threads.at[tally->thread].comm));
    return g_string_free(text, FALSE);
}

static int compare_text(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
    return strcmp(a, b);
}

static gboolean append_line(gpointer stack, gpointer weight, gpointer text) {
    g_string_append_printf(text, "%s %" PRIu64 "\n", (char *)stack, *(uint64_t *)weight);
    return FALSE;
}

char *folded_text(const Profile *profile, const char *event) {
    uint32_t wanted = event ? profile_find_event(profile, event) : profile->default_event;
    g_autoptr(GTree) weights = g_tree_new_full(compare_text, NULL, g_free, g_free);
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        if (tally->event != wanted)
            continue;
        char *stack = stack_text(profile, tally);
        const uint64_t *before = g_tree_lookup(weights, stack);
        uint64_t weight = tally->weight + (before ? *before : 0);
        g_tree_replace(weights, stack, g_memdup2(&weight, sizeof weight));
    }
    GString *text = g_string_new(NULL);
    g_tree_foreach(weights, append_line, text);
    return g_string_free(text, FALSE);
}

uint64_t sample_column(const Decoded *decoded, unsigned index, Column column) {
    g_assert_cmpuint(index, <, decoded->samples->len);
    return g_array_index(decoded->samples, Sample, index).column[column];
}

char *samples_text(const Decoded *decoded) {
    const Profile *profile = decoded->profile;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < decoded->samples->len; i++) {
        const Tally *tally = &profile->tallies.at[sample_column(decoded, i, COLUMN_TALLY)];
        g_autofree char *stack = stack_text(profile, tally);
        g_string_append_printf(text, "%s %d %" PRIu64 " %s %" PRIu64 "\n",
                               profile_text(profile, profile->events.at[tally->event].name),
                               profile->threads.at[tally->thread].tid,
                               sample_column(decoded, i, COLUMN_TIME), stack,
                               sample_column(decoded, i, COLUMN_WEIGHT));
    }
    return g_string_free(text, FALSE);
}

char *events_text(const Profile *profile) {
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.at[i];
        g_string_append_printf(text, "%s %" PRIu64 " %" PRIu64 "\n",
                               profile_text(profile, event->name), event->samples, event->weight);
    }
    return g_string_free(text, FALSE);
}

char *warning_text(const Profile *profile, const char *code) {
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *warning = &profile->warnings.at[i];
        if (g_str_equal(profile_text(profile, warning->code), code))
            return g_strdup_printf("%s; %s", profile_text(profile, warning->message),
                                   profile_text(profile, warning->fix));
    }
    return NULL;
}

const char *label_value(const Profile *profile, const char *key) {
    for (uint32_t i = 0; i < profile->labels.count; i++)
        if (g_str_equal(profile_text(profile, profile->labels.at[i].key), key))
            return profile_text(profile, profile->labels.at[i].value);
    return NULL;
}

char *outcome_text(const Decoded *decoded) {
    const Profile *profile = decoded->profile;
    if (!profile)
        return g_strdup_printf("error %d", decoded->error->code);
    g_autofree char *events = events_text(profile), *samples = samples_text(decoded);
    GString *text = g_string_append(g_string_new(events), samples);
    for (uint32_t i = 0; i < profile->labels.count; i++)
        g_string_append_printf(text, "%s=%s\n", profile_text(profile, profile->labels.at[i].key),
                               profile_text(profile, profile->labels.at[i].value));
    for (uint32_t i = 0; i < profile->warnings.count; i++)
        g_string_append_printf(text, "%s\n", profile_text(profile, profile->warnings.at[i].code));
    return g_string_free(text, FALSE);
}

char *detail_text(const Profile *profile, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    const json_t *at = profile->details;
    for (char **step = steps; *step; step++)
        at = json_is_array(at) ? json_array_get(at, g_ascii_strtoull(*step, NULL, 10))
                               : json_object_get(at, *step);
    g_assert_nonnull(at);
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_REAL_PRECISION(6);
    return g_strdelimit(json_dumps(at, flags), "\"", '\'');
}

char *rows_text(const Top *top) {
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < top->rows.count; i++) {
        const TopRow *row = &top->rows.at[i];
        g_string_append_printf(text, "%s %" PRIu64 " %" PRIu64 " %" PRIu64, row->name, row->samples,
                               row->self, row->total);
        if (row->latency)
            g_string_append_printf(text, " %" PRIu64, row->latency);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}
