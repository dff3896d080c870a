#include "decoder/model/events.h"

#include "decoder/base/hash.h"

#define MODIFIERS "ukhIGHpPSDWebRX"

static bool only_modifiers(const char *text) {
    return text[strspn(text, MODIFIERS)] == '\0';
}

/* Terms that say how to sample an event, as opposed to which event it is. */
static bool is_sampling_term(const char *term) {
    static const char *const terms[] = {
        "freq",       "period",       "call-graph", "stack-size", "max-stack",   "time",
        "inherit",    "no-inherit",   "overwrite",  "nr",         "branch_type", "aux-sample-size",
        "aux-output", "no-overwrite", "percore",    "cpu",        NULL,
    };
    g_autofree char *key = g_strndup(term, strcspn(term, "="));
    return !*key || g_strv_contains(terms, key);
}

/* "NAME/term,term/modifiers", where NAME is an event or a PMU. */
static char *without_sampling_terms(const char *name, const char *open, const char *close) {
    g_autofree char *list = g_strndup(open + 1, (size_t)(close - open - 1));
    g_auto(GStrv) terms = g_strsplit(list, ",", -1);
    GString *plain = g_string_new_len(name, open - name);
    char separator = '/';
    for (char **term = terms; *term; term++) {
        if (is_sampling_term(*term))
            continue;
        g_autofree char *kept = event_plain_name(*term); /* hybrid: cpu_core/cycles:u/ */
        g_string_append_printf(plain, "%c%s", separator, kept);
        separator = ',';
    }
    if (separator == ',')
        g_string_append_c(plain, '/');
    return g_string_free(plain, FALSE);
}

char *event_plain_name(const char *recorded_name) {
    char *name = g_strdup(recorded_name);
    for (char *colon; (colon = strrchr(name, ':')) && colon > name && only_modifiers(colon + 1);)
        *colon = '\0';
    const char *open = strchr(name, '/');
    const char *close = open ? strchr(open + 1, '/') : NULL;
    if (!close || open == name || !only_modifiers(close + 1))
        return name;
    char *plain = without_sampling_terms(name, open, close);
    g_free(name);
    return plain;
}

static const char *event_unit(const char *plain_name) {
    static const char *const clocks[] = {"cpu-clock", "task-clock", OFF_CPU_EVENT, NULL};
    bool is_time =
        g_strv_contains(clocks, plain_name) || g_str_has_prefix(plain_name, "sched:sched_stat_");
    return is_time ? "nanoseconds" : "count";
}

static bool measures_cpu_time(const char *name) {
    static const char *const names[] = {"cpu-clock", "task-clock", "cycles", "cpu-cycles", NULL};
    g_autofree char *plain = event_plain_name(name);
    return g_strv_contains(names, plain) || g_str_has_suffix(plain, "/cycles/") ||
           g_str_has_suffix(plain, "/cpu-cycles/");
}

static void choose_names(Profile *profile) {
    /* Different recorded names with one plain name all stay as recorded. */
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) contested = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.at[i];
        const char *recorded = profile_text(profile, event->recorded_name);
        g_autofree char *plain =
            event_plain_name(g_str_has_prefix(recorded, PERF_OFF_CPU) ? OFF_CPU_EVENT : recorded);
        if (!event->name)
            event->name = profile_name(profile, plain);
        if (!event->unit)
            event->unit = profile_name(profile, event_unit(plain));
        gpointer name = (gpointer)profile_text(profile, event->name);
        const char *owner = g_hash_table_lookup(owners, name);
        if (owner && owner != recorded)
            g_hash_table_add(contested, name);
        g_hash_table_insert(owners, name, (gpointer)recorded);
    }
    g_autoptr(GHashTable) taken = g_hash_table_new(hash_string, g_str_equal);
    g_autofree unsigned *repeats = g_new0(unsigned, profile->names.entries.count); /* by name */
    for (uint32_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.at[i];
        if (g_hash_table_contains(contested, profile_text(profile, event->name)))
            event->name = event->recorded_name;
        const char *wanted = profile_text(profile, event->name);
        unsigned *repeat = &repeats[event->name];
        while (g_hash_table_contains(taken, profile_text(profile, event->name))) {
            g_autofree char *numbered = g_strdup_printf("%.1000s.%u", wanted, ++*repeat + 1);
            event->name = profile_name(profile, numbered);
        }
        g_hash_table_add(taken, (gpointer)profile_text(profile, event->name));
    }
}

static void choose_default(Profile *profile) {
    uint64_t most = 0;
    bool found_cpu_time = false;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.at[i];
        bool cpu_time = measures_cpu_time(profile_text(profile, event->recorded_name));
        if (event->samples && (cpu_time == found_cpu_time ? event->samples > most : cpu_time)) {
            profile->default_event = i;
            most = event->samples;
            found_cpu_time = cpu_time;
        }
    }
}

bool event_is_level(const char *name) {
    static const char *const names[] = {
        "inuse_space", "inuse_objects", "peak_space",   "peak_objects",
        "goroutine",   "goroutines",    "threadcreate", NULL};
    return g_strv_contains(names, name);
}

void events_finish(Profile *profile) {
    choose_names(profile);
    for (uint32_t i = 0; i < profile->events.count; i++) {
        Event *event = &profile->events.at[i];
        event->is_level |= event_is_level(profile_text(profile, event->name));
    }
    choose_default(profile);
}
