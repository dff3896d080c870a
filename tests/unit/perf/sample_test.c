/* The fields of samples, and which event a sample belongs to. */
#include "tests/unit/support/decoding.h"

static void assert_column(const Decoded *decoded, Column column, uint64_t kept, uint64_t value) {
    g_assert_cmphex(sample_column(decoded, 0, column), ==, kept ? value : 0);
}

static void check_fields(Writer *w, uint64_t fields, uint64_t branch_type) {
    writer_add_event(w, (EventSpec){.name = "cycles",
                                    .period = 5000,
                                    .fields = fields,
                                    .branch_type = branch_type,
                                    .user_registers = 3,
                                    .interrupt_registers = 0x15});
    writer_start_app(w);
    g_auto(Bytes) raw = bytes_new(w->big_endian);
    put_text(&raw, "raw bytes");
    w->cpu = 2;
    w->time = 7777;
    bool unwinds = fields & PERF_SAMPLE_STACK_USER;
    write_sample(w, (SampleSpec){.ip = APP + 0x10,
                                 .period = 321,
                                 .chain = WORDS(PERF_CONTEXT_USER, APP + 0x10, APP + 0x21),
                                 .raw = &raw,
                                 .branches = WORDS(1, 2, 3, 4),
                                 .registers = unwinds ? (Words){0} : WORDS(5, 6),
                                 .stack = WORDS(7, 8, 9),
                                 .address = 0xadd0,
                                 .weight = 0x0003000200000001,
                                 .data_source = 0x142,
                                 .transaction = 0x500000006,
                                 .physical_address = 0xf00000,
                                 .page_size = 1 << 21});
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_autofree char *expected =
        g_strdup_printf("app;%sapp+10 %d\n", fields & PERF_SAMPLE_CALLCHAIN ? "app+20;" : "",
                        fields & PERF_SAMPLE_PERIOD ? 321 : 5000);
    assert_text(folded_text(decoded->profile, NULL), expected);
    assert_column(decoded, COLUMN_TIME, fields & PERF_SAMPLE_TIME, 7777);
    assert_column(decoded, COLUMN_CPU, fields & PERF_SAMPLE_CPU, 2 + 1);
    assert_column(decoded, COLUMN_DATA_ADDRESS, fields & PERF_SAMPLE_ADDR, 0xadd0);
    assert_column(decoded, COLUMN_DATA_SOURCE, fields & PERF_SAMPLE_DATA_SRC, 0x142);
    assert_column(decoded, COLUMN_TRANSACTION, fields & PERF_SAMPLE_TRANSACTION, 0x500000006);
    assert_column(decoded, COLUMN_PHYSICAL_ADDRESS, fields & PERF_SAMPLE_PHYS_ADDR, 0xf00000);
    assert_column(decoded, COLUMN_PAGE_SIZE, fields & PERF_SAMPLE_DATA_PAGE_SIZE, 1 << 21);
    uint64_t split = fields & PERF_SAMPLE_WEIGHT_STRUCT;
    assert_column(decoded, COLUMN_LATENCY, split | (fields & PERF_SAMPLE_WEIGHT),
                  split ? 1 : 0x0003000200000001);
    assert_column(decoded, COLUMN_INSTRUCTION_LATENCY, split, 2);
    assert_column(decoded, COLUMN_RETIRE_LATENCY, split, 3);
    writer_reset(w);
}

static void test_any_combination_of_fields(Writer *w) {
    const uint64_t always = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    const uint64_t all = (BIT(25) - 1) & ~(uint64_t)PERF_SAMPLE_READ;
    const uint64_t branch_extras = PERF_SAMPLE_BRANCH_HW_INDEX | BIT(19);
    check_fields(w, all & ~(uint64_t)PERF_SAMPLE_WEIGHT, branch_extras);
    for (unsigned bit = 0; bit < 25; bit++)
        check_fields(w, always | (all & BIT(bit)), 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 40; round++) {
        uint64_t fields = always | (all & g_rand_int(random));
        if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
            fields &= ~(uint64_t)PERF_SAMPLE_WEIGHT;
        check_fields(w, fields, g_rand_int(random) & branch_extras);
    }
}

static void test_fields_follow_any_read_format(Writer *w) {
    for (uint64_t format = 0; format < BIT(5); format++) {
        writer_reset(w);
        writer_add_event(w, (EventSpec){.name = "cycles",
                                        .fields = USUAL_FIELDS | PERF_SAMPLE_READ,
                                        .read_format = format});
        writer_start_app(w);
        write_sample(w, (SampleSpec){.period = 9,
                                     .counters = WORDS(9),
                                     .chain = WORDS(PERF_CONTEXT_USER, APP + 0x10, APP + 0x21)});
        assert_folded(w, "app;app+20;app+10 9\n");
    }
}

static void test_fields_follow_vector_registers(Writer *w) {
    uint64_t fields = USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT;
    writer_add_event(w, (EventSpec){.name = "cycles", .fields = fields, .user_registers = 1});
    writer_start_app(w);
    /* One register; two vectors of two words and one predicate of one. */
    write_sample(w, (SampleSpec){.ip = APP,
                                 .abi = PERF_SAMPLE_REGS_ABI_64 | 4,
                                 .registers = WORDS(9, 2, 2, 1, 1, 9, 9, 9, 9, 9),
                                 .weight = 44});
    g_autoptr(Decoded) decoded = decode_writer(w);
    g_assert_cmpuint(sample_column(decoded, 0, COLUMN_LATENCY), ==, 44);
}

static void test_id_is_found_wherever_it_stands(Writer *w) {
    const uint64_t base = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    static const uint64_t extras[][2] = {
        {PERF_SAMPLE_ID, PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN},
        {PERF_SAMPLE_ID | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
         PERF_SAMPLE_ID | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU},
        {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        writer_reset(w);
        writer_add_event(w, (EventSpec){.name = "cycles", .fields = base | extras[i][0]});
        writer_add_event(w, (EventSpec){.name = "branches", .fields = base | extras[i][1]});
        writer_start_app(w);
        w->time = 2000;
        write_sample(w, (SampleSpec){.ip = APP + 1, .period = 5});
        w->event = 1;
        w->cpu = 3;
        w->time = 4000;
        write_sample(w, (SampleSpec){.ip = APP + 2, .period = 7});
        w->time = 3000; /* so this trailer must be read with the second event's layout */
        write_comm(w, "later");
        g_autoptr(Decoded) decoded = decode_writer(w);
        assert_text(samples_text(decoded),
                    "cycles 100 2000 app;app+1 5\nbranches 100 4000 later;app+2 7\n");
    }
}

static void test_sample_of_unknown_event_is_dropped(Writer *w) {
    writer_add_event(w, (EventSpec){.name = "cycles"});
    writer_add_event(w, (EventSpec){.name = "branches"});
    writer_start_app(w);
    write_hit(w, APP);
    w->cpu = 50;
    write_hit(w, APP);
    assert_events(w, "cycles 1 1\nbranches 0 0\n");
}

static void test_overlong_chain_costs_only_its_sample(Writer *w) {
    writer_start_app(w);
    write_hit(w, APP + 1);
    /* Eight times this count wraps to 0. */
    set_number(&w->records, w->records.data->len - 8, 8, BIT(61));
    write_hit(w, APP + 2);
    assert_folded(w, "app;app+2 1\n");
}

static void test_rate_is_not_a_period(Writer *w) {
    EventSpec event = {.name = "cycles",
                       .period = 4000,
                       .fields = USUAL_FIELDS & ~(uint64_t)PERF_SAMPLE_PERIOD,
                       .flags = BIT(FLAG_FREQUENCY)};
    writer_add_event(w, event);
    event.name = "cpu-clock";
    event.type = PERF_TYPE_SOFTWARE;
    writer_add_event(w, event);
    for (w->event = 0; w->event < 2; w->event++)
        write_hit(w, APP);
    assert_events(w, "cycles 1 1\ncpu-clock 1 250000\n");
}

static void test_overflowing_weight_is_refused(Writer *w) {
    writer_start_app(w);
    write_sample(w, (SampleSpec){.ip = APP, .period = INT64_MAX});
    assert_events(w, "cpu-clock 1 9223372036854775807\n");
    write_hit(w, APP);
    assert_writer_refused(w, ERROR_MALFORMED, "2^63");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/sample/any-combination-of-fields", test_any_combination_of_fields);
    add_writer_test("/sample/fields-follow-any-read-format", test_fields_follow_any_read_format);
    add_writer_test("/sample/fields-follow-vector-registers", test_fields_follow_vector_registers);
    add_writer_test("/sample/id-is-found-wherever-it-stands", test_id_is_found_wherever_it_stands);
    add_writer_test("/sample/sample-of-unknown-event-is-dropped",
                    test_sample_of_unknown_event_is_dropped);
    add_writer_test("/sample/overlong-chain-costs-only-its-sample",
                    test_overlong_chain_costs_only_its_sample);
    add_writer_test("/sample/rate-is-not-a-period", test_rate_is_not_a_period);
    add_writer_test("/sample/overflowing-weight-is-refused", test_overflowing_weight_is_refused);
    return g_test_run();
}
