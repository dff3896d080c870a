#include "server/query/tagged_sums.h"

void tagged_sums_begin_profile(TaggedSums *self, const Profile *profile) {
    self->merged_sets.count = 0;
    vec_extend(&self->merged_sets, profile->tag_sets.count);
}

static uint32_t merge_set(TaggedSums *self, const Profile *profile, uint32_t set) {
    if (!self->sets)
        self->sets = profile_new();
    const Label *tags = profile_tags(profile, set);
    uint32_t count = profile->tag_sets.at[set].tag_count;
    Label copies[MAX_TAGS];
    for (uint32_t i = 0; i < count; i++)
        copies[i] = (Label){names_copy(&self->sets->names, &profile->names, tags[i].key),
                            names_copy(&self->sets->names, &profile->names, tags[i].value)};
    return profile_tag_set(self->sets, copies, count);
}

void tagged_sums_add(TaggedSums *self, const Profile *profile, const Tally *tally, uint32_t node) {
    uint32_t *set = &self->merged_sets.at[tally->tag_set];
    if (*set == NO_TAGS)
        *set = merge_set(self, profile, tally->tag_set);
    uint32_t index = index_map_intern(&self->row_index, node, *set, self->rows.count);
    if (index == self->rows.count)
        vec_push(&self->rows, (TaggedSum){node, *set});
    self->rows.at[index].weight += tally->weight;
    self->rows.at[index].samples += tally->samples;
}

void tagged_sums_clear(TaggedSums *self) {
    vec_clear(&self->rows);
    g_clear_pointer(&self->sets, profile_free);
    index_map_clear(&self->row_index);
    vec_clear(&self->merged_sets);
}
