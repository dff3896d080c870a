/* Only little-endian samples are replayed in runs, so the same recording in the other byte order
 * says what the general path makes of them. */
#include "decoder/base/hash.h"
#include "decoder/model/pack.h"
#include "tests/unit/support/decoding.h"

enum {
    RECORDINGS = 12,
    RECORDS = 1500,
    LONGEST_CHAIN = 12,
};

static uint64_t pick(GRand *random, Words choices) {
    return choices.at[random_below(random, choices.count)];
}

static uint64_t any_address(GRand *random) {
    return pick(random, WORDS(APP, APP, APP, KERNEL, 0)) + random_below(random, 4);
}

static void add_event(Writer *w, GRand *random, const char *name) {
    uint64_t optional =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
    uint64_t fields = (USUAL_FIELDS & ~optional) | (g_rand_int(random) & optional);
    if (!random_below(random, 5))
        fields ^= pick(random, WORDS(PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_ADDR));
    writer_add_event(w, (EventSpec){.name = name,
                                    .period = 7,
                                    .fields = fields,
                                    .precision = random_below(random, 2),
                                    .max_stack = 6});
}

/* Most chains start as the kernel's do. */
static void write_any_sample(Writer *w, GRand *random) {
    Words markers =
        WORDS(PERF_CONTEXT_USER, PERF_CONTEXT_KERNEL, PERF_CONTEXT_GUEST, (uint64_t)-640);
    bool in_kernel = !random_below(random, 4);
    uint64_t ip = any_address(random);
    uint64_t chain[LONGEST_CHAIN] = {in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER, ip};
    for (size_t i = 0; i < LONGEST_CHAIN; i++)
        if (i >= 2 || !random_below(random, 8))
            chain[i] = random_below(random, 8) ? any_address(random) : pick(random, markers);
    uint64_t misc = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    misc = pick(random, WORDS(misc, misc, misc, misc | PERF_RECORD_MISC_EXACT_IP,
                              PERF_RECORD_MISC_GUEST_USER));
    write_sample(w, (SampleSpec){ip, (uint16_t)misc, 1 + random_below(random, 9),
                                 .chain = {chain, random_below(random, LONGEST_CHAIN + 1)}});
}

static Decoded *decode_random(uint32_t seed, bool big_endian) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Writer) w = writer_new(big_endian);
    add_event(w, random, "cycles");
    add_event(w, random, "instructions");
    writer_start_app(w);
    writer_map_kernel(w);
    for (uint32_t i = 0; i < RECORDS; i++) {
        w->event = !random_below(random, 4);
        w->cpu = random_below(random, CPU_COUNT);
        w->pid = APP_PID + 10 * random_below(random, 2);
        w->tid = w->pid + random_below(random, 2);
        w->time = 5000 + 10 * i + random_below(random, 40);
        uint32_t kind = random_below(random, 300);
        if (kind == 0)
            write_map(w, (MapSpec){i % 2 ? "/bin/new" : "//anon", APP + i % 3, 0x1000});
        else if (kind == 1)
            write_comm(w, i % 2 ? "odd" : "even");
        else if (kind == 2)
            write_words(w, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, WORDS(event_id(0, 0), APP));
        else if (kind == 3)
            write_round(w);
        else
            write_any_sample(w, random);
    }
    return decode_writer(w);
}

static void test_both_paths_agree(void) {
    for (uint32_t seed = 1; seed <= RECORDINGS; seed++) {
        g_autoptr(Decoded) in_runs = decode_random(seed, false);
        g_autoptr(Decoded) singly = decode_random(seed, true);
        g_assert_no_error(in_runs->error);
        g_assert_cmpuint(in_runs->samples->len, >, RECORDS * 9 / 10);
        g_autofree char *expected = outcome_text(singly);
        assert_text(outcome_text(in_runs), expected);
        for (unsigned i = 0; i < in_runs->samples->len; i++)
            g_assert_cmpuint(sample_column(in_runs, i, COLUMN_CPU), ==,
                             sample_column(singly, i, COLUMN_CPU));
    }
}

/* Each chain adds a new address to an earlier one. There are more than the cache of callers holds
 * at first, and which it loses depends on the seed. */
static void test_rows_do_not_depend_on_the_seed(void) {
    enum {
        CHAINS = 3000,
        SEEDS = 4
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Writer) w = writer_new(false);
    writer_start_app(w);
    g_autofree uint32_t *parents = g_new0(uint32_t, CHAINS);
    for (uint32_t i = 1; i < CHAINS; i++) {
        parents[i] = random_below(random, i);
        uint64_t chain[CHAINS + 2] = {PERF_CONTEXT_USER, APP};
        size_t count = 2;
        for (uint32_t frame = i; frame; frame = parents[frame])
            chain[count++] = APP + 1 + frame;
        write_sample(w, (SampleSpec){APP, .chain = {chain, count}});
    }
    g_autoptr(GBytes) first = NULL;
    for (unsigned i = 0; i < SEEDS; i++) {
        hash_choose_seed();
        g_autoptr(Decoded) decoded = decode_writer(w);
        g_autoptr(GBytes) packed = profile_pack(decoded->profile);
        first = first ? first : g_bytes_ref(packed);
        g_assert_true(g_bytes_equal(packed, first));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plain-samples/both-paths-agree", test_both_paths_agree);
    g_test_add_func("/plain-samples/rows-do-not-depend-on-the-seed",
                    test_rows_do_not_depend_on_the_seed);
    return g_test_run();
}
