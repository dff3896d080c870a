/* Stacks that the kernel or the processor made: call chains and LBR. */
#include "tests/unit/support/decoding.h"

static void write_chain(Writer *w, uint16_t mode, uint64_t ip, Words chain) {
    writer_start_app(w);
    writer_map_kernel(w);
    write_sample(w, (SampleSpec){.misc = mode, .ip = ip, .chain = chain});
}

static void test_only_return_addresses_lose_one(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_KERNEL, KERNEL + 0x10,
                WORDS(PERF_CONTEXT_KERNEL, KERNEL + 0x10, KERNEL + 0x20, PERF_CONTEXT_USER,
                      APP + 0x30, APP + 0x40));
    assert_folded(w, "app;app+3f;app+30;[kernel.kallsyms]+ffffffff8100001f;"
                     "[kernel.kallsyms]+ffffffff81000010 1\n");
}

static void test_sampled_address_is_not_added_again(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_USER, APP + 0x0e, WORDS(PERF_CONTEXT_USER, APP + 0x10));
    assert_folded(w, "app;app+10 1\n");
}

static void test_lone_marker_leaves_the_sampled_address(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_USER, APP + 0x10, WORDS(PERF_CONTEXT_USER));
    assert_folded(w, "app;app+10 1\n");
}

static void test_kernel_sample_keeps_its_leaf(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_KERNEL, KERNEL + 0x10, WORDS(PERF_CONTEXT_USER, APP + 0x30));
    assert_folded(w, "app;app+30;[kernel.kallsyms]+ffffffff81000010 1\n");
}

static void test_every_address_is_a_frame(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_USER, APP, WORDS(PERF_CONTEXT_USER, APP, 0, 0x77, APP + 1));
    assert_folded(w, "app;app+0;[unknown];[unknown];app+0 1\n");
}

static void test_guest_addresses_are_not_the_hosts(Writer *w) {
    write_chain(w, PERF_RECORD_MISC_GUEST_KERNEL, KERNEL,
                WORDS(PERF_CONTEXT_GUEST_KERNEL, KERNEL, PERF_CONTEXT_GUEST_USER, APP));
    assert_folded(w, "app;[unknown];[unknown] 1\n");
}

static void test_marker_tells_a_low_kernel_from_the_program(Writer *w) {
    writer_start_app(w);
    write_map(w, (MapSpec){.path = "[kernel.kallsyms]_text",
                           .start = APP,
                           .size = 0x1000,
                           .offset = APP,
                           .misc = PERF_RECORD_MISC_KERNEL});
    write_sample(w, (SampleSpec){.misc = PERF_RECORD_MISC_KERNEL,
                                 .chain = WORDS(PERF_CONTEXT_KERNEL, APP, PERF_CONTEXT_USER, APP)});
    assert_folded(w, "app;app+0;[kernel.kallsyms]+400000 1\n");
}

static void test_too_deep_chain_keeps_its_leafward_frames(Writer *w) {
    static uint64_t chain[MAX_STACK_DEPTH + 100] = {PERF_CONTEXT_USER, APP};
    for (size_t i = 2; i < G_N_ELEMENTS(chain); i++)
        chain[i] = APP + i;
    write_chain(w, PERF_RECORD_MISC_USER, APP, (Words){.at = chain, .count = G_N_ELEMENTS(chain)});
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_autofree char *text = folded_text(decoded->profile, NULL);
    g_assert_true(g_str_has_prefix(text, "app;[truncated];"));
    g_assert_true(g_str_has_suffix(text, ";app+2;app+1;app+0 1\n"));
    assert_warns(decoded, "deep-stacks", "100% of samples");
    /* No way of recording would help. */
    g_assert_false(profile_has_warning(decoded->profile, "cut-stacks"));
    assert_text(detail_text(decoded->profile, "cut_stacks"), "1");
}

/* Their callers are looked up together, but for those that are too many for the cache. */
static void test_new_chains_of_a_batch_stay_apart(Writer *w) {
    writer_start_app(w);
    enum {
        SHORT = 64,
        LONGEST_CACHED = 1024
    };
    uint64_t chain[LONGEST_CACHED + 6] = {PERF_CONTEXT_USER, APP};
    g_autoptr(GString) expected = g_string_new(NULL), callers = g_string_new(NULL);
    for (size_t count = 3; count <= G_N_ELEMENTS(chain); count++) {
        chain[count - 1] = APP + 0x100 + count + 1;
        g_autofree char *root = g_strdup_printf(";app+%zx", 0x100 + count);
        g_string_prepend(callers, root);
        if (count > SHORT && count < LONGEST_CACHED)
            continue;
        for (int repeat = 0; repeat < 2; repeat++)
            write_sample(w, (SampleSpec){.misc = PERF_RECORD_MISC_USER,
                                         .ip = APP,
                                         .chain = {.at = chain, .count = count}});
        g_string_append_printf(expected, "app%s;app+0 2\n", callers->str);
    }
    assert_folded(w, expected->str);
}

static void write_user_chain(Writer *w, Words chain) {
    write_sample(w, (SampleSpec){.ip = APP, .chain = chain});
    write_comm(w, "app"); /* which ends the batch */
}

/* The outer part of new callers comes from a cache, which must know their mode and mappings. */
static void test_outer_callers_are_shared_only_where_they_mean_the_same(Writer *w) {
    writer_start_app(w);
    write_user_chain(w, WORDS(PERF_CONTEXT_USER, APP, APP + 2, APP + 3, APP + 8, APP + 9));
    write_user_chain(w, WORDS(PERF_CONTEXT_USER, APP, APP + 4, APP + 5, APP + 8, APP + 9));
    write_user_chain(
        w, WORDS(PERF_CONTEXT_USER, APP, PERF_CONTEXT_GUEST_USER, APP + 5, APP + 8, APP + 9));
    write_map(w, (MapSpec){.path = "/bin/new", .start = APP, .size = 0x1000});
    write_user_chain(w, WORDS(PERF_CONTEXT_USER, APP, APP + 6, APP + 7, APP + 8, APP + 9));
    assert_folded(w, "app;[unknown];[unknown];[unknown];app+0 1\n"
                     "app;app+8;app+7;app+2;app+1;app+0 1\n"
                     "app;app+8;app+7;app+4;app+3;app+0 1\n"
                     "app;new+8;new+7;new+6;new+5;new+0 1\n");
}

/* Every chain of up to six callers from three addresses, in a scattered order. */
static void test_callers_have_one_row_each(Writer *w) {
    enum {
        CHAINS = 3 + 9 + 27 + 81 + 243 + 729
    };
    writer_start_app(w);
    for (unsigned i = 0; i < CHAINS; i++) {
        unsigned number = 1 + i * 401 % CHAINS;
        uint64_t chain[8] = {PERF_CONTEXT_USER, APP};
        size_t count = 2;
        for (unsigned rest = number; rest; rest = (rest - 1) / 3)
            chain[count++] = APP + 2 + (rest - 1) % 3;
        write_sample(
            w, (SampleSpec){.ip = APP, .period = number, .chain = {.at = chain, .count = count}});
    }
    g_autoptr(Decoded) decoded = decode_writer(w);
    const Profile *profile = decoded->profile;
    g_assert_cmpuint(profile->tallies.count, ==, CHAINS);
    g_assert_cmpuint(profile->stacks.count, ==, 1 + 2 * CHAINS); /* with the leaves */
    for (const Tally *tally = profile->tallies.at; tally < profile->tallies.at + CHAINS; tally++) {
        uint64_t number = 0, place = 1;
        for (uint32_t row = tally->stack; (row = profile->stacks.at[row].caller); place *= 3)
            number += place * profile_leaf(profile, row)->address;
        g_assert_cmpuint(number, ==, tally->weight);
    }
}

static void write_branches(Writer *w, uint64_t type, SampleSpec sample) {
    writer_reset(w);
    writer_add_event(w, (EventSpec){.name = "cycles",
                                    .fields = USUAL_FIELDS | PERF_SAMPLE_BRANCH_STACK,
                                    .branch_type = type | PERF_SAMPLE_BRANCH_HW_INDEX});
    writer_start_app(w);
    sample.branches = WORDS(APP + 0x25, APP + 0x10, APP + 0x35, APP + 0x20);
    write_sample(w, sample);
}

static void test_lbr_calls_are_exact(Writer *w) {
    SampleSpec in_user = {.ip = APP + 0x18, .chain = WORDS(PERF_CONTEXT_USER, APP + 0x18)};
    write_branches(w, PERF_SAMPLE_BRANCH_CALL_STACK, in_user);
    assert_folded(w, "app;app+35;app+25;app+18 1\n");
    write_branches(w, PERF_SAMPLE_BRANCH_ANY, in_user); /* history, not a stack */
    assert_folded(w, "app;app+18 1\n");
}

static void test_lbr_calls_go_under_the_kernel(Writer *w) {
    SampleSpec sample = {
        .ip = KERNEL,
        .misc = PERF_RECORD_MISC_KERNEL,
        .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL, PERF_CONTEXT_USER, APP + 0x18, 0xbad)};
    write_branches(w, PERF_SAMPLE_BRANCH_CALL_STACK, sample);
    assert_folded(w, "app;app+35;app+25;app+18;[unknown] 1\n");
    sample.chain.count = 2;
    write_branches(w, PERF_SAMPLE_BRANCH_CALL_STACK, sample);
    assert_folded(w, "app;app+35;app+25;app+10;[unknown] 1\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/call-chain/only-return-addresses-lose-one",
                    test_only_return_addresses_lose_one);
    add_writer_test("/call-chain/sampled-address-is-not-added-again",
                    test_sampled_address_is_not_added_again);
    add_writer_test("/call-chain/lone-marker-leaves-the-sampled-address",
                    test_lone_marker_leaves_the_sampled_address);
    add_writer_test("/call-chain/kernel-sample-keeps-its-leaf", test_kernel_sample_keeps_its_leaf);
    add_writer_test("/call-chain/every-address-is-a-frame", test_every_address_is_a_frame);
    add_writer_test("/call-chain/guest-addresses-are-not-the-hosts",
                    test_guest_addresses_are_not_the_hosts);
    add_writer_test("/call-chain/marker-tells-a-low-kernel-from-the-program",
                    test_marker_tells_a_low_kernel_from_the_program);
    add_writer_test("/call-chain/new-chains-of-a-batch-stay-apart",
                    test_new_chains_of_a_batch_stay_apart);
    add_writer_test("/call-chain/outer-callers-are-shared-only-where-they-mean-the-same",
                    test_outer_callers_are_shared_only_where_they_mean_the_same);
    add_writer_test("/call-chain/callers-have-one-row-each", test_callers_have_one_row_each);
    add_writer_test("/call-chain/too-deep-chain-keeps-its-leafward-frames",
                    test_too_deep_chain_keeps_its_leafward_frames);
    add_writer_test("/call-chain/lbr-calls-are-exact", test_lbr_calls_are_exact);
    add_writer_test("/call-chain/lbr-calls-go-under-the-kernel",
                    test_lbr_calls_go_under_the_kernel);
    return g_test_run();
}
