/* The description of the recording machine. */
#include "tests/unit/support/decoding.h"

#define OFFLINE UINT32_MAX

static void put_texts(Bytes *out, const char *words) {
    g_auto(GStrv) texts = g_strsplit(words, " ", -1);
    for (char **text = texts; *text; text++)
        put_counted_text(out, *text);
}

/* Four CPUs on two sockets, of which CPU 1 is offline. */
static void describe(Writer *w) {
    writer_start_app(w);
    write_hit(w, APP);
    put_u32(writer_feature(w, 7), 4, 3);
    put_u64(writer_feature(w, 10), 2048);
    Bytes *topology = writer_feature(w, 13);
    put_u32(topology, 2);
    put_texts(topology, "0 2-3");
    put_u32(topology, 3);
    put_texts(topology, "0 2 3");
    put_u32(topology, 0, 0, OFFLINE, OFFLINE, 0, 1, 8, 1);

    put_u32(writer_feature(w, 14), 1, 5);
    put_u64(writer_feature(w, 14), 2, 1);
    put_texts(writer_feature(w, 14), "0,2-3");
    put_u32(writer_feature(w, 20), 1, 1, 2, 128, 512, 8);
    put_texts(writer_feature(w, 20), "Unified 512K 2-3");
    put_u32(writer_feature(w, 16), 1, 4);
    put_texts(writer_feature(w, 16), "cpu_core");
    put_u32(writer_feature(w, 30), 1);
    put_texts(writer_feature(w, 30), "cpu_core 2-3");
    put_u32(writer_feature(w, 31), 1, 1);
    put_texts(writer_feature(w, 31), "branches 32 cpu_core");
}

static void test_offline_cpu_leaves_a_gap(Writer *w) {
    describe(w);
    g_autoptr(Decoded) decoded = decode_writer(w);
    const Profile *profile = decoded->profile;
    assert_text(detail_text(profile, "machine/cpus_available"), "4");
    assert_text(detail_text(profile, "machine/cpus_online"), "3");
    assert_text(detail_text(profile, "machine/topology/offline"), "[1]");
    assert_text(detail_text(profile, "machine/topology/packages"), "['0','2-3']");
    assert_text(detail_text(profile, "machine/topology/cpus/2"),
                "{'core':8,'cpu':3,'die':null,'socket':1}");
}

static void test_dies_keep_the_slots_of_offline_cpus(Writer *w) {
    describe(w);
    put_u32(writer_feature(w, 13), 1);
    put_texts(writer_feature(w, 13), "0,2-3");
    put_u32(writer_feature(w, 13), 0, OFFLINE, 6, 7);
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(detail_text(decoded->profile, "machine/topology/cpus/1"),
                "{'core':0,'cpu':2,'die':6,'socket':1}");
}

static void test_memory_caches_and_pmus(Writer *w) {
    describe(w);
    w->layout = LAYOUT_PIPE;
    g_autoptr(Decoded) decoded = decode_writer(w);
    const Profile *profile = decoded->profile;
    assert_text(detail_text(profile, "machine/memory"), "2097152");
    assert_text(detail_text(profile, "machine/cache_line"), "128");
    assert_text(detail_text(profile, "machine/caches"),
                "[{'cpus':'2-3','level':2,'line_size':128,'sets':512,'size':'512K',"
                "'type':'Unified','ways':8}]");
    assert_text(detail_text(profile, "machine/numa_nodes"),
                "[{'cpus':'0,2-3','free_memory':1024,'memory':2048,'node':5}]");
    assert_text(detail_text(profile, "machine/pmus"),
                "[{'capabilities':{'branches':'32'},'cpus':'2-3','name':'cpu_core','type':4}]");
}

static void test_what_is_not_recorded_is_null(Writer *w) {
    describe(w);
    w->layout = LAYOUT_KILLED;
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(detail_text(decoded->profile, "machine/cpus_online"), "null");
    assert_text(detail_text(decoded->profile, "machine/topology/cpus"), "[]");
}

static void test_damaged_description_never_costs_a_sample(Writer *w) {
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 25; round++) {
        writer_reset(w);
        describe(w);
        for (unsigned feature = 0; feature < FEATURE_BITS; feature++)
            if (w->features[feature].data)
                damage(w->features[feature].data, random);
        assert_folded(w, "app;app+0 1\n");
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/machine/offline-cpu-leaves-a-gap", test_offline_cpu_leaves_a_gap);
    add_writer_test("/machine/dies-keep-the-slots-of-offline-cpus",
                    test_dies_keep_the_slots_of_offline_cpus);
    add_writer_test("/machine/memory-caches-and-pmus", test_memory_caches_and_pmus);
    add_writer_test("/machine/what-is-not-recorded-is-null", test_what_is_not_recorded_is_null);
    add_writer_test("/machine/damaged-description-never-costs-a-sample",
                    test_damaged_description_never_costs_a_sample);
    return g_test_run();
}
