#include "server/query/tag_filter.h"

enum {
    SETS_BETWEEN_CLOCKS = 1024
};

/* What the expressions say of one value, with a bit for each of the query's matches. */
typedef struct {
    uint32_t tried, matched;
} Verdicts;
G_STATIC_ASSERT(MAX_MATCHES <= 32);

struct TagFilter {
    const Query *query;
    Names values;
    Vec(Verdicts) verdicts; /* by value */
    unsigned sets_tested;
};

TagFilter *tag_filter_new(const Query *query) {
    TagFilter *filter = g_new0(TagFilter, 1);
    filter->query = query;
    names_init(&filter->values);
    return filter;
}

void tag_filter_free(TagFilter *filter) {
    names_clear(&filter->values);
    vec_clear(&filter->verdicts);
    g_free(filter);
}

static bool match_value(TagFilter *self, uint32_t index, const char *value, bool *matches,
                        GError **error) {
    const Match *match = &self->query->samples.tags.at[index];
    if (!match->pattern) {
        *matches = g_str_equal(match->value, value);
        return true;
    }
    Name name = names_add_string(&self->values, value);
    vec_extend(&self->verdicts, name + 1);
    Verdicts *verdicts = &self->verdicts.at[name];
    if (!(verdicts->tried >> index & 1)) {
        if (!pattern_match(match->pattern, value, matches, error) ||
            !query_has_time(self->query, error))
            return false;
        verdicts->tried |= 1U << index;
        verdicts->matched |= (uint32_t)*matches << index;
    }
    *matches = verdicts->matched >> index & 1;
    return true;
}

bool tag_filter_test(TagFilter *self, const Names *names, const Label *tags, uint32_t count,
                     bool *passes, GError **error) {
    const Matches *wanted = &self->query->samples.tags;
    *passes = true;
    for (uint32_t i = 0; i < wanted->count && *passes; i++) {
        bool has_key = false, matches = false;
        for (uint32_t k = 0; k < count && !matches; k++) {
            if (tags[k].value == NO_NAME ||
                !match_has_key(&wanted->at[i], names_text(names, tags[k].key)))
                continue;
            has_key = true;
            if (!match_value(self, i, names_text(names, tags[k].value), &matches, error))
                return false;
        }
        if (!has_key && !match_value(self, i, "", &matches, error))
            return false;
        *passes = matches != wanted->at[i].negated;
    }
    return ++self->sets_tested % SETS_BETWEEN_CLOCKS || query_has_time(self->query, error);
}
