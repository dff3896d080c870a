/* Connect's PushRequest. */
#include "decoder/base/protobuf.h"
#include "tests/unit/support/pushing.h"

#define PROTO "{'protocol':'pusher'}"
#define JSON "{'protocol':'pusher','is_json':true}"
#define CPU ((PprofShape){"cpu/nanoseconds", 5})

/* `labels` are "KEY=VALUE KEY=VALUE". */
static GString *add_series(GString *request, const char *labels, PprofShape shape, const char *id) {
    g_autoptr(GString) series = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    g_auto(GStrv) pairs = g_strsplit(labels, " ", -1);
    for (char **pair = pairs; *pair; pair++) {
        size_t key = strcspn(*pair, "=");
        wire_put_bytes(message, 1, *pair, key);
        wire_put_bytes(message, 2, *pair + key + 1, strlen(*pair + key + 1));
        wire_put_message(series, 1, message);
    }
    g_autoptr(GString) profile = gzip_in_place(pprof_shaped(shape));
    wire_put_message(message, 1, profile);
    wire_put_bytes(message, 2, id, strlen(id));
    wire_put_message(series, 2, message);
    wire_put_message(request, 1, series);
    return request;
}

static void assert_series(const char *labels, PprofShape shape, const char *expected) {
    g_autoptr(GString) request = add_series(g_string_new(NULL), labels, shape, "");
    assert_pushed(PROTO, request, expected);
    assert_pushed(PROTO, gzip_in_place(request), expected);
}

static void test_counters_are_cumulative_unless_shown_not_to_be(void) {
    PprofShape heap = {"alloc_space/bytes", 5}, waits = {"delay/nanoseconds", 5};
    assert_series("__name__=memory", heap, "{} 0+0\nalloc_space_cumulative bytes level 1 5\n");
    assert_series("__name__=memory __delta__=false", heap, "{} 0+0\nalloc_space bytes flow 1 5\n");
    assert_series("__name__=block", waits,
                  "{} 0+0\nblock_delay_cumulative nanoseconds level 1 5\n");
    assert_series("__name__=godeltaprof_mutex", waits,
                  "{} 0+0\nmutex_delay nanoseconds flow 1 5\n");
    heap.duration = 1000000000;
    assert_series("__name__=memory", heap, "{} 0+1000\nalloc_space bytes flow 1 5\n");
    assert_series("__delta__=true", heap, "{} 0+1000\nalloc_space_cumulative bytes level 1 5\n");
}

static void test_long_label_is_cut_between_characters(void) {
    g_autofree char *start = g_strnfill(1023, 'a');
    g_autofree char *labels = g_strdup_printf("service.name=%s\xc3\xa9", start);
    g_autofree char *expected =
        g_strdup_printf("{'service':'%s'} 0+0\ncpu nanoseconds flow 1 5\n", start);
    assert_series(labels, CPU, expected);
}

static void test_each_profile_has_its_own_digest(void) {
    g_autoptr(GString) request = g_string_new(NULL);
    static const char *const ids[] = {"", "", "a", "b", "a"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        add_series(request, "__session_id__=1", CPU, ids[i]);
    g_autoptr(Pushed) pushed =
        decode_pushed(PROTO, add_series(request, "__session_id__=2", CPU, "a"));
    g_assert_cmpuint(pushed->digests.count, ==, 6);
    const uint64_t *digests = pushed->digests.at;
    for (unsigned i = 0; i < 6; i++)
        for (unsigned j = 0; j < i; j++)
            g_assert_true((digests[i] == digests[j]) == (i == 4 && j == 2));
}

static void test_json_takes_either_spelling(void) {
    g_autoptr(GString) profile = pprof_shaped((PprofShape){"cpu/nanoseconds", 0x1fffff});
    g_autofree char *base64 = g_base64_encode((const guchar *)profile->str, profile->len);
    g_assert_nonnull(strchr(base64, '/'));
    for (int plain = 0; plain < 2; plain++) {
        g_autoptr(GString) body = g_string_new(NULL);
        g_string_printf(body,
                        "{\"series\":[{\"labels\":[{\"name\":\"service_name\",\"value\":\"a\"}],"
                        "\"annotations\":null,\"samples\":[{\"%s\":\"%s\",\"ID\":\"x\"}]}]}",
                        plain ? "raw_profile" : "rawProfile", base64);
        assert_pushed(JSON, body, "{'service':'a'} 0+0 id\ncpu nanoseconds flow 1 2097151\n");
        g_strdelimit(g_strdelimit(g_strdelimit(base64, "/", '_'), "+", '-'), "=", '\0');
    }
    g_autoptr(GString) body = g_string_new("{}");
    assert_pushed(JSON, body, "");
    assert_push_refused(JSON, g_string_assign(body, "{\"series\":{}}"), ERROR_MALFORMED,
                        "\"series\" in the PushRequest is not an array");
    assert_push_refused(JSON, g_string_assign(body, "{\"series\":["), ERROR_MALFORMED,
                        "valid JSON");
}

static void test_damage_is_refused(void) {
    g_autoptr(GString) request = add_series(g_string_new(NULL), "a=b", CPU, "id");
    g_autoptr(GString) two = g_string_new_len(request->str, (gssize)request->len);
    assert_push_refused(PROTO, add_series(two, "a=b", (PprofShape){""}, ""), ERROR_NO_SAMPLES,
                        "profile 2 of the PushRequest");
    gzip_in_place(two);
    assert_push_refused(PROTO, g_string_truncate(two, two->len - 1), ERROR_MALFORMED, "cut short");
    while (g_string_truncate(request, request->len - 1)->len)
        assert_push_refused(PROTO, request, ERROR_MALFORMED, "cut short or damaged");
}

static void test_profiles_share_the_limit_on_expansion(void) {
    g_autofree char *name = g_strnfill(600000, 'a');
    g_autofree char *types = g_strconcat(name, "/count", NULL);
    g_autoptr(GString) request = add_series(g_string_new(NULL), "", (PprofShape){types, 1}, "");
    g_autoptr(Pushed) one = decode_pushed(PROTO, request);
    g_assert_no_error(one->error);
    assert_push_refused(PROTO, add_series(request, "", (PprofShape){types, 1}, ""), ERROR_TOO_LARGE,
                        "expands to more than");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pusher/cumulative", test_counters_are_cumulative_unless_shown_not_to_be);
    g_test_add_func("/pusher/long-label", test_long_label_is_cut_between_characters);
    g_test_add_func("/pusher/digests", test_each_profile_has_its_own_digest);
    g_test_add_func("/pusher/json", test_json_takes_either_spelling);
    g_test_add_func("/pusher/damage", test_damage_is_refused);
    g_test_add_func("/pusher/expansion", test_profiles_share_the_limit_on_expansion);
    return g_test_run();
}
