#include "server/query/tag_totals.h"

typedef struct {
    TagTotals *totals;
    IndexMap key_index, value_index;
} Adder;

static void add_to_total(TagTotal *total, const Tally *sum) {
    total->samples += sum->samples;
    total->weight += sum->weight;
}

/* `counts_for_key` is false for a key's second value in one set. */
static void add_tag(Adder *self, const Profile *profile, Label tag, const Tally *sum,
                    bool counts_for_key) {
    TagTotals *totals = self->totals;
    Name name = names_copy(&totals->names, &profile->names, tag.key),
         value = names_copy(&totals->names, &profile->names, tag.value);
    uint32_t index = index_map_intern(&self->key_index, name, 0, totals->keys.count);
    if (index == totals->keys.count)
        vec_push(&totals->keys, (TagKey){{names_text(&totals->names, name)}});
    TagKey *key = &totals->keys.at[index];
    if (counts_for_key)
        add_to_total(&key->total, sum);
    index = index_map_intern(&self->value_index, name, value, key->values.count);
    if (index == key->values.count)
        vec_push(&key->values, (TagTotal){names_text(&totals->names, value)});
    add_to_total(&key->values.at[index], sum);
}

static bool add_profile(void *context, const FilteredProfile *filtered,
                        G_GNUC_UNUSED GError **error) {
    const Profile *profile = filtered->profile;
    g_autofree Tally *sums = sum_by_tag_set(filtered);
    for (uint32_t set = 1; set < profile->tag_sets.count; set++) {
        if (!sums[set].samples && !sums[set].weight)
            continue;
        const Label *tags = profile_tags(profile, set);
        Name last_key = NO_INDEX; /* a set is sorted by key */
        for (uint32_t i = 0; i < profile->tag_sets.at[set].tag_count; i++) {
            if (tags[i].value == NO_NAME)
                continue;
            add_tag(context, profile, tags[i], &sums[set], tags[i].key != last_key);
            last_key = tags[i].key;
        }
    }
    return true;
}

/* Also for keys, which start with their total. */
static int by_weight(const void *left, const void *right) {
    const TagTotal *a = left, *b = right;
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : strcmp(a->text, b->text);
}

TagTotals *tag_totals_build(Selection *selection, const Query *query, GError **error) {
    g_autoptr(TagTotals) totals = g_new0(TagTotals, 1);
    names_init(&totals->names);
    Adder adder = {totals};
    bool added = query_run(selection, query, DETAIL_FUNCTIONS, add_profile, &adder,
                           &totals->coverage, error);
    index_map_clear(&adder.key_index);
    index_map_clear(&adder.value_index);
    if (!added)
        return NULL;
    vec_sort(&totals->keys, by_weight);
    for (uint32_t i = 0; i < totals->keys.count; i++)
        vec_sort(&totals->keys.at[i].values, by_weight);
    return g_steal_pointer(&totals);
}

void tag_totals_free(TagTotals *totals) {
    coverage_clear(&totals->coverage);
    names_clear(&totals->names);
    for (uint32_t i = 0; i < totals->keys.count; i++)
        vec_clear(&totals->keys.at[i].values);
    vec_clear(&totals->keys);
    g_free(totals);
}
