#include "server/query/filter.h"

#include "decoder/base/error.h"
#include "decoder/model/family.h"
#include "decoder/model/known_names.h"
#include "decoder/model/waits.h"
#include "server/query/tag_filter.h"

struct Filter {
    Selection *selection;
    const Query *query;
    Names matched;
    Vec(Marks) marks_by_name;
    TagFilter *tags; /* NULL if the query has no filter on tags */

    /* Of the latest profile. */
    Vec(Marks) function_marks, stack_marks;
    Vec(uint32_t) call_site_depths;
    Vec(bool) thread_passes, tag_set_passes, tally_passes;
    Vec(Tally) tallies;
};

Filter *filter_new(Selection *selection, const Query *query) {
    Filter *filter = g_new0(Filter, 1);
    filter->selection = selection;
    filter->query = query;
    names_init(&filter->matched);
    filter->tags = query->samples.tags.count ? tag_filter_new(query) : NULL;
    return filter;
}

void filter_free(Filter *filter) {
    names_clear(&filter->matched);
    vec_clear(&filter->marks_by_name);
    vec_clear(&filter->function_marks);
    vec_clear(&filter->stack_marks);
    vec_clear(&filter->call_site_depths);
    g_clear_pointer(&filter->tags, tag_filter_free);
    vec_clear(&filter->thread_passes);
    vec_clear(&filter->tag_set_passes);
    vec_clear(&filter->tally_passes);
    vec_clear(&filter->tallies);
    g_free(filter);
}

static bool add_mark(const Pattern *pattern, Marks mark, const char *name, Marks *marks,
                     GError **error) {
    bool matches = false;
    if (pattern && !pattern_match(pattern, name, &matches, error))
        return false;
    *marks |= matches ? mark : 0;
    return true;
}

static bool add_marks(const Query *query, const char *name, Marks *marks, GError **error) {
    for (unsigned i = 0; i < query->focus_count; i++)
        if (!add_mark(query->focus[i], (Marks)MARK_FOCUS << i, name, marks, error) ||
            !query_has_time(query, error))
            return false;
    return add_mark(query->ignore, MARK_IGNORE, name, marks, error) &&
           add_mark(query->hide, MARK_HIDE, name, marks, error);
}

/* A function matches by its recorded name or by its family. */
static bool mark_name(const Query *query, const char *name, Marks *marks, GError **error) {
    g_autofree char *family = function_family(name);
    return add_marks(query, name, marks, error) &&
           (g_str_equal(family, name) || add_marks(query, family, marks, error)) &&
           query_has_time(query, error);
}

static bool mark_functions(Filter *self, const Profile *profile, GError **error) {
    self->function_marks.count = 0;
    g_autofree uint32_t *known = g_new0(uint32_t, profile->names.entries.count);
    if (self->marks_by_name.count)
        find_known_function_names(&self->matched, profile, known);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        Name own = profile->functions.at[i].name;
        Name name = known[own] ? known[own] - 1 : names_copy(&self->matched, &profile->names, own);
        while (self->marks_by_name.count <= name) {
            Marks marks = 0;
            if (!mark_name(self->query, names_text(&self->matched, self->marks_by_name.count),
                           &marks, error))
                return false;
            vec_push(&self->marks_by_name, marks);
        }
        vec_push(&self->function_marks, self->marks_by_name.at[name]);
    }
    return true;
}

/* A stack has the marks of all its frames, inlined and hidden ones too. */
static void mark_stacks(Filter *self, const Profile *profile) {
    self->stack_marks.count = 0;
    vec_push(&self->stack_marks, 0);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const Location *location = profile_leaf(profile, i);
        Marks marks = self->stack_marks.at[profile->stacks.at[i].caller];
        for (uint32_t k = 0; k < location->frame_count; k++)
            marks |=
                self->function_marks.at[profile->frames.at[location->first_frame + k].function];
        vec_push(&self->stack_marks, marks);
    }
}

/* For each stack, how many of the call site's names it starts with; NO_INDEX if it departs from
 * them. */
static void follow_call_site(Filter *self, const Profile *profile) {
    char **names = self->query->samples.call_site;
    self->call_site_depths.count = 0;
    vec_push(&self->call_site_depths, 0);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const Location *location = profile_leaf(profile, i);
        uint32_t depth = self->call_site_depths.at[profile->stacks.at[i].caller];
        for (uint32_t k = 0; k < location->frame_count && depth != NO_INDEX && names[depth]; k++) {
            uint32_t function = profile->frames.at[location->first_frame + k].function;
            const char *name = profile_text(profile, profile->functions.at[function].name);
            depth = g_str_equal(name, names[depth]) ? depth + 1 : NO_INDEX;
        }
        vec_push(&self->call_site_depths, depth);
    }
}

static bool starts_with_call_site(const Filter *self, uint32_t stack) {
    char **names = self->query->samples.call_site;
    return !names || (self->call_site_depths.at[stack] != NO_INDEX &&
                      !names[self->call_site_depths.at[stack]]);
}

static bool admits(const Ids *ids, int64_t id) {
    for (uint32_t i = 0; i < ids->count; i++)
        if (ids->at[i] == id)
            return true;
    return !ids->count;
}

static void filter_threads(Filter *self, const Profile *profile) {
    const SampleFilter *wanted = &self->query->samples;
    self->thread_passes.count = 0;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.at[i];
        bool named = !wanted->comms || g_strv_contains((const char *const *)wanted->comms,
                                                       profile_text(profile, thread->comm));
        vec_push(&self->thread_passes,
                 named && admits(&wanted->pids, thread->pid) && admits(&wanted->tids, thread->tid));
    }
}

static bool filter_tag_sets(Filter *self, const Profile *profile, GError **error) {
    self->tag_set_passes.count = 0;
    for (uint32_t i = 0; i < profile->tag_sets.count; i++) {
        bool passes = true;
        if (self->tags && !tag_filter_test(self->tags, &profile->names, profile_tags(profile, i),
                                           profile->tag_sets.at[i].tag_count, &passes, error))
            return false;
        vec_push(&self->tag_set_passes, passes);
    }
    return true;
}

static void filter_tallies(Filter *self, const FilteredProfile *filtered) {
    const Query *query = self->query;
    const Profile *profile = filtered->profile;
    Marks focused = (((Marks)1 << query->focus_count) - 1) * MARK_FOCUS;
    bool by_stack = query->focus_count || query->ignore;
    if (by_stack)
        mark_stacks(self, profile);
    if (query->samples.call_site)
        follow_call_site(self, profile);
    filter_threads(self, profile);
    self->tally_passes.count = 0;
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        Marks marks = by_stack ? self->stack_marks.at[tally->stack] & (focused | MARK_IGNORE) : 0;
        vec_push(&self->tally_passes,
                 tally->event == filtered->event && self->thread_passes.at[tally->thread] &&
                     self->tag_set_passes.at[tally->tag_set] &&
                     starts_with_call_site(self, tally->stack) && marks == focused);
    }
}

static void recount(void *context, const SampleChunk *chunk, uint32_t index) {
    Tally *tally = (Tally *)context + chunk->column[COLUMN_TALLY][index];
    tally->samples++;
    if (__builtin_add_overflow(tally->weight, chunk->column[COLUMN_WEIGHT][index], &tally->weight))
        tally->weight = UINT64_MAX;
    tally->latency += chunk->column[COLUMN_LATENCY][index];
}

/* The profile's tallies, with only those of their samples that pass. */
static bool recount_tallies(Filter *self, const FilteredProfile *filtered, GError **error) {
    const Profile *profile = filtered->profile;
    self->tallies.count = 0;
    vec_reserve(&self->tallies, profile->tallies.count);
    for (uint32_t i = 0; i < profile->tallies.count; i++) {
        const Tally *tally = &profile->tallies.at[i];
        vec_push(&self->tallies,
                 (Tally){tally->event, tally->thread, tally->stack, .tag_set = tally->tag_set});
    }
    uint32_t columns = 1 << COLUMN_WEIGHT | 1 << COLUMN_LATENCY;
    if (!visit_samples(filtered, columns, recount, self->tallies.at, error))
        return false;
    /* Chunks come from the worker unchecked, and every later sum relies on this bound. */
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        if (self->tallies.at[i].weight > profile->tallies.at[i].weight)
            return fail(error, ERROR_INTERNAL, "a profile's samples weigh more than its totals");
    return true;
}

static inline bool is_kept(const FilteredProfile *filtered, const Tally *all, uint32_t index) {
    return filtered->tally_passes[index] && (all[index].samples || all[index].weight);
}

/* Usually every tally passes, and then none is copied. `all` may be the filter's own. */
static void keep_passing(Filter *self, FilteredProfile *filtered, const Tally *all) {
    uint32_t count = filtered->profile->tallies.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_kept(filtered, all, i))
            continue;
        filtered->samples += all[i].samples;
        filtered->weight += all[i].weight;
        filtered->tally_count++;
    }
    filtered->tallies = all;
    if (filtered->tally_count == count)
        return;
    vec_reserve(&self->tallies, filtered->tally_count);
    for (uint32_t i = 0, kept = 0; i < count; i++)
        if (is_kept(filtered, all, i))
            self->tallies.at[kept++] = all[i];
    filtered->tallies = self->tallies.at;
}

bool filter_apply(Filter *self, const Profile *profile, uint32_t event, unsigned index,
                  FilteredProfile *filtered, GError **error) {
    const Query *query = self->query;
    *filtered = (FilteredProfile){profile, event, self->selection, index, query};
    if ((query->focus_count || query->ignore || query->hide) &&
        !mark_functions(self, profile, error))
        return false;
    if (!filter_tag_sets(self, profile, error))
        return false;
    filter_tallies(self, filtered);
    filtered->function_marks = self->function_marks.at;
    filtered->tally_passes = self->tally_passes.at;

    /* Only time and CPU are finer than the tallies, and so need the single samples. */
    bool recounting = query->samples.has_range || query->samples.cpus.count;
    if (recounting && !recount_tallies(self, filtered, error))
        return false;
    keep_passing(self, filtered, recounting ? self->tallies.at : profile->tallies.at);
    return true;
}

Tally *sum_by_tag_set(const FilteredProfile *filtered) {
    Tally *sums = g_new0(Tally, filtered->profile->tag_sets.count);
    for (uint32_t i = 0; i < filtered->tally_count; i++) {
        const Tally *tally = &filtered->tallies[i];
        sums[tally->tag_set].samples += tally->samples;
        sums[tally->tag_set].weight += tally->weight;
        sums[tally->tag_set].latency += tally->latency;
    }
    return sums;
}

static inline bool cpu_passes(const SampleFilter *wanted, const SampleChunk *chunk,
                              uint32_t index) {
    return !wanted->cpus.count ||
           admits(&wanted->cpus, (int64_t)(chunk->column[COLUMN_CPU][index] - 1));
}

static inline bool sample_passes(const FilteredProfile *filtered, const SampleChunk *chunk,
                                 uint32_t index) {
    const SampleFilter *wanted = &filtered->query->samples;
    if (!filtered->tally_passes[chunk->column[COLUMN_TALLY][index]])
        return false;
    if (wanted->has_range) {
        uint64_t time = chunk->column[COLUMN_TIME][index],
                 since_first = time - filtered->profile->first_time;
        if (!time || since_first < wanted->start || since_first >= wanted->end)
            return false;
    }
    return cpu_passes(wanted, chunk, index);
}

/* The query's range, on the profile's clock. */
static Interval clock_range(const FilteredProfile *filtered) {
    const SampleFilter *wanted = &filtered->query->samples;
    uint64_t first = filtered->profile->first_time;
    return (Interval){first + MIN(wanted->start, UINT64_MAX - first),
                      first + MIN(wanted->end, UINT64_MAX - first)};
}

/* Leaves in the chunk the start and the length of the wait's part that lies in the range. False if
 * it has no such part. */
static bool clip_wait(const FilteredProfile *filtered, TimeMark mark, SampleChunk *chunk,
                      uint32_t index) {
    const SampleFilter *wanted = &filtered->query->samples;
    uint64_t *time = &chunk->column[COLUMN_TIME][index];
    uint64_t *weight = &chunk->column[COLUMN_WEIGHT][index];
    Interval wait = sample_interval(mark, *time, *weight);
    *time = wait.start;
    if (!wanted->has_range)
        return true;
    Interval range = clock_range(filtered);
    if (!wait.start || wait.start >= range.end ||
        (wait.start < range.start && wait.end <= range.start))
        return false;
    *time = MAX(wait.start, range.start);
    *weight = MIN(wait.end, range.end) - *time;
    return range.start < range.end;
}

static void visit_chunk(const FilteredProfile *filtered, TimeMark mark, SampleChunk *chunk,
                        SampleVisitor *visit, void *context) {
    if (mark == MARKS_INSTANT) {
        for (uint32_t i = 0; i < chunk->count; i++)
            if (sample_passes(filtered, chunk, i))
                visit(context, chunk, i);
        return;
    }
    for (uint32_t i = 0; i < chunk->count; i++)
        if (filtered->tally_passes[chunk->column[COLUMN_TALLY][i]] &&
            cpu_passes(&filtered->query->samples, chunk, i) && clip_wait(filtered, mark, chunk, i))
            visit(context, chunk, i);
}

bool visit_samples(const FilteredProfile *filtered, uint32_t columns, SampleVisitor *visit,
                   void *context, GError **error) {
    const SampleFilter *wanted = &filtered->query->samples;
    columns |=
        (wanted->has_range ? 1 << COLUMN_TIME : 0) | (wanted->cpus.count ? 1 << COLUMN_CPU : 0);
    TimeMark mark = event_time_mark(filtered->profile, filtered->event);
    if (mark != MARKS_INSTANT)
        columns |= 1 << COLUMN_TIME | 1 << COLUMN_WEIGHT;
    g_autofree SampleChunk *chunk = g_new(SampleChunk, 1);
    for (unsigned position = 0; query_has_time(filtered->query, error); position++) {
        GError *failure = NULL;
        g_autoptr(GBytes) packed =
            filtered->selection->load_chunk(filtered->selection, position, &failure);
        if (failure)
            g_propagate_error(error, failure);
        if (!packed)
            return !failure;
        if (wanted->has_range && !sample_chunk_may_overlap(packed, clock_range(filtered)))
            continue;
        if (!sample_chunk_unpack(packed, filtered->profile, columns, chunk, error))
            return false;
        visit_chunk(filtered, mark, chunk, visit, context);
    }
    return false;
}
