#include "server/export/changes_labels.h"

#include "decoder/base/text.h"
#include "decoder/base/vec.h"

enum {
    MOST_CANDIDATES_LISTED = 20,
    SHORTEST_HASH = 7,
};

typedef enum {
    RANK_REVISION, /* it names the code, however often it changes */
    RANK_STEADY,   /* it mostly stays as it is, as a kernel does */
    RANK_RESTLESS, /* it differs nearly everywhere, as a run's number does */
} Rank;

typedef struct {
    const char *key;
    Rank rank;
    bool is_commit;
    unsigned changes, changed_at; /* among the runs that could be the first */
} Differing;

static bool has_word(const char *key, const char *const *words) {
    g_autofree char *lower = g_ascii_strdown(key, -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, "_.-", -1);
    for (char **part = parts; *part; part++)
        if (g_strv_contains(words, *part))
            return true;
    return false;
}

static bool is_commit(const char *key, const char *value) {
    static const char *const words[] = {"commit", "sha",       "rev", "revision",
                                        "git",    "changeset", NULL};
    size_t length = value ? strlen(value) : 0;
    return has_word(key, words) ||
           (length >= SHORTEST_HASH && length <= 40 &&
            strspn(value, "0123456789abcdef") == length && strspn(value, "0123456789") < length &&
            !has_word(key, (const char *[]){"host", NULL}));
}

bool label_names_code(const char *key, const char *value) {
    static const char *const releases[] = {"version", "release", "tag", NULL};
    return is_commit(key, value) || has_word(key, releases);
}

static bool changes_at(StepPlace place, const char *key, unsigned run) {
    return g_strcmp0(run_label(&place.runs[run - 1], key), run_label(&place.runs[run], key)) != 0;
}

static Differing describe(StepPlace place, const char *key) {
    const char *value = run_label(&place.runs[place.latest], key);
    Differing label = {key, .is_commit = is_commit(key, value)};
    unsigned everywhere = 0;
    for (unsigned run = 1; run < place.count; run++) {
        bool changes = changes_at(place, key, run);
        everywhere += changes;
        if (changes && run >= place.earliest && run <= place.latest) {
            label.changes++;
            label.changed_at = run;
        }
    }
    if (!label_names_code(key, value))
        label.rank = 2 * everywhere < place.count ? RANK_STEADY : RANK_RESTLESS;
    return label;
}

static int by_rank(const void *left, const void *right) {
    const Differing *a = left, *b = right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    return a->is_commit != b->is_commit ? ORDER(b->is_commit, a->is_commit)
                                        : strcmp(a->key, b->key);
}

static json_t *label_to_json(StepPlace place, const Differing *label) {
    json_t *candidates = json_array();
    for (unsigned run = place.earliest; run <= place.latest; run++)
        if (changes_at(place, label->key, run) &&
            json_array_size(candidates) < MOST_CANDIDATES_LISTED)
            json_array_append_new(candidates,
                                  json_pack("s?", run_label(&place.runs[run], label->key)));
    return json_pack("{ss? ss? so si}", "before",
                     run_label(&place.runs[place.earliest - 1], label->key), "after",
                     run_label(&place.runs[place.latest], label->key), "candidates", candidates,
                     "count", label->changes);
}

json_t *labels_across(StepPlace place, unsigned *at) {
    g_autoptr(json_t) keys = json_object();
    json_object_update(keys, place.runs[place.earliest - 1].labels);
    json_object_update(keys, place.runs[place.latest].labels);
    Vec(Differing) differing = {0};
    for (void *each = json_object_iter(keys); each; each = json_object_iter_next(keys, each)) {
        const char *key = json_object_iter_key(each);
        if (g_strcmp0(run_label(&place.runs[place.earliest - 1], key),
                      run_label(&place.runs[place.latest], key)) != 0)
            vec_push(&differing, describe(place, key));
    }
    vec_sort(&differing, by_rank);
    json_t *labels = json_object();
    for (uint32_t i = 0; i < differing.count; i++)
        if (differing.at[i].rank != RANK_RESTLESS || differing.at[0].rank == RANK_RESTLESS)
            json_object_set_new(labels, differing.at[i].key,
                                label_to_json(place, &differing.at[i]));
    if (differing.count && differing.at[0].changes == 1)
        *at = differing.at[0].changed_at;
    vec_clear(&differing);
    return labels;
}
