/* Function totals for all events at once, against `top`, which adds up one event at a time. */
#include "decoder/model/function_totals.h"

#include "decoder/model/events.h"
#include "server/query/top.h"

enum {
    EVENTS = 5,
    NAMES = 12,
    MODULES = 2
};

static uint32_t below(uint32_t limit) {
    return (uint32_t)g_test_rand_int_range(0, (int32_t)limit);
}

static Frame any_frame(Profile *profile) {
    g_autofree char *name = g_strdup_printf("f%u", below(NAMES));
    return (Frame){
        profile_function(profile, (Function){profile_name(profile, name), below(MODULES)})};
}

/* Few names, so that there is recursion, also among inlines and across modules. */
static Profile *random_outline(void) {
    g_autoptr(Profile) profile = profile_new();
    vec_push(&profile->modules, (Module){.path = profile_name(profile, "/bin/app")});
    for (uint32_t i = 0; i < EVENTS; i++) {
        g_autofree char *name = g_strdup_printf("e%u", i);
        vec_push(&profile->events, (Event){.recorded_name = profile_name(profile, name)});
    }
    uint32_t thread = profile_thread(profile, (Thread){1, 1, profile_name(profile, "app")});
    for (uint32_t left = 1 + below(200); left; left--) {
        uint32_t location = profile_named_location(profile, any_frame(profile));
        while (below(3) == 0)
            location = profile_inlined_location(profile, location, any_frame(profile));
        uint32_t stack = profile_stack(profile, below(profile->stacks.count), location);
        while (below(2) == 0)
            profile_tally(profile, (Tally){below(EVENTS), thread, stack, 1, below(100)});
    }
    events_finish(profile);
    return profile_outline(profile);
}

static void assert_same_as_top(const Profile *outline, const FunctionTotals *totals) {
    SingleProfile single = single_profile(outline, NULL);
    uint32_t next = 0;
    for (uint32_t event = 0; event < EVENTS; event++) {
        Query query = {.event = profile_text(outline, outline->events.at[event].name)};
        g_autoptr(Top) top = top_build(&single.selection, &query, "name", NULL);
        for (uint32_t i = 0; i < top->rows.count; i++) {
            g_assert_cmpuint(next, <, totals->count);
            const FunctionTotal *row = &totals->at[next++];
            g_assert_cmpuint(row->event, ==, event);
            g_assert_cmpstr(profile_text(outline, outline->functions.at[row->function].name), ==,
                            top->rows.at[i].name);
            g_assert_cmpuint(row->self, ==, top->rows.at[i].self);
            g_assert_cmpuint(row->total, ==, top->rows.at[i].total);
        }
    }
    g_assert_cmpuint(next, ==, totals->count);
}

static void test_agree_with_top(void) {
    for (int round = 0; round < 200; round++) {
        g_autoptr(Profile) outline = random_outline();
        FunctionTotals totals = {0};
        g_assert_true(function_totals_add_up(outline, EVENTS * NAMES, &totals));
        assert_same_as_top(outline, &totals);
        uint32_t needed = totals.count;
        totals.count = 0;
        g_assert_true(needed == 0 || !function_totals_add_up(outline, needed - 1, &totals));
        vec_clear(&totals);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/function-totals/agree-with-top", test_agree_with_top);
    return g_test_run();
}
