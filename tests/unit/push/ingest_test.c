/* Pyroscope's /ingest, as its SDKs write it. */
#include "decoder/base/protobuf.h"
#include "tests/unit/support/jfr_writer.h"
#include "tests/unit/support/pushing.h"

#define INGEST(MEMBERS) "{'protocol':'ingest'," MEMBERS "}"
#define NAMED(MEMBERS) INGEST("'name':'app'," MEMBERS)
#define FORM "'content_type':'multipart/form-data; boundary=xyz'"
#define UNTIMED "{'service':'app'} 0+0\n"
#define ONE_SAMPLE "cpu nanoseconds flow 1 10000000\n"
#define HEAP_TYPES "alloc_space/bytes inuse_space/bytes"
#define LOCK_TYPES "contentions/count delay/nanoseconds"

static void assert_text_pushed(const char *request, const char *text, const char *expected) {
    g_autoptr(GString) body = g_string_new(text);
    assert_pushed(request, body, expected);
}

static void assert_text_refused(const char *request, const char *text, ErrorCode code,
                                const char *part) {
    g_autoptr(GString) body = g_string_new(text);
    assert_push_refused(request, body, code, part);
}

/* Takes over `content`. */
static GString *add_part(GString *form, const char *name, GString *content) {
    g_string_append_printf(
        form,
        "--xyz\r\nContent-Disposition: form-data; filename=\"f\"; name=\"%s\"\r\n"
        "Content-Type: application/octet-stream\r\n\r\n",
        name);
    g_string_append_len(form, content->str, (gssize)content->len);
    g_string_free(content, TRUE);
    return g_string_append(form, "\r\n");
}

static GString *end_form(GString *form) {
    return g_string_append(form, "--xyz--\r\n");
}

static GString *form_of(const char *types, const char *config) {
    GString *form = add_part(g_string_new(NULL), "profile",
                             gzip_in_place(pprof_shaped((PprofShape){types, 5})));
    return end_form(config ? add_part(form, "sample_type_config", g_string_new(config)) : form);
}

static void assert_form(const char *types, const char *config, const char *expected) {
    g_autoptr(GString) form = form_of(types, config);
    assert_pushed(NAMED(FORM), form, expected);
}

static void test_name_gives_the_labels(void) {
    assert_text_pushed(INGEST("'name':'shop.api{ a.b = 1 ,q=x=y,__session_id__=7,none=,}'"), "f 1",
                       "{'a.b':'1','q':'x=y','service':'shop.api'} 0+0\n" ONE_SAMPLE);
    assert_text_pushed(INGEST("'name':'app{k8s/pod=a\\tb,9lives=c,service=d}'"), "f 1",
                       "{'exported_service':'d','k8s_pod':'a b','label_9lives':'c',"
                       "'service':'app'} 0+0\n" ONE_SAMPLE);
    assert_text_pushed(INGEST("'name':'other{service_name=app}'"), "f 1", UNTIMED ONE_SAMPLE);
    assert_text_pushed(INGEST("'name':'{service=app}'"), "f 1", UNTIMED ONE_SAMPLE);
    assert_text_refused(INGEST("'name':''"), "f 1", ERROR_BAD_PARAMETER, "name: it is required");
    assert_text_refused(INGEST("'name':'app{a=1'"), "f 1", ERROR_BAD_PARAMETER, "end with '}'");
    assert_text_refused(INGEST("'name':'app{a}'"), "f 1", ERROR_BAD_PARAMETER, "has no '='");
}

static void test_times_come_in_any_unit(void) {
    static const char *const requests[] = {
        NAMED("'from':'1700000000','until':'1700000010'"),
        NAMED("'from':'1700000000000','until':'1700000010000000'"),
        NAMED("'from':'1700000000000999999','until':'1700000010'")};
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        assert_text_pushed(requests[i], "f 1",
                           "{'service':'app'} 1700000000000+10000\n" ONE_SAMPLE);
    assert_text_pushed(NAMED("'from':'1700000000990','until':'1700000000'"), "f 1",
                       "{'service':'app'} 1700000000990+0\n" ONE_SAMPLE);
    assert_text_refused(NAMED("'from':'today'"), "f 1", ERROR_BAD_PARAMETER, "from: \"today\"");

    g_autoptr(GString) timed = pprof_shaped((PprofShape){
        "cpu/nanoseconds", 5, .time = UINT64_C(1600000000000000000), .duration = 2000000000});
    assert_pushed(NAMED("'until':'now'"), timed,
                  "{'service':'app'} 1600000000000+2000\ncpu nanoseconds flow 1 5\n");
    assert_pushed(NAMED("'until':'1700000002'"), timed,
                  "{'service':'app'} 1700000000000+2000\ncpu nanoseconds flow 1 5\n");
}

static void test_query_names_the_event_of_text(void) {
    assert_text_pushed(INGEST("'name':'app.wall','sampleRate':'50'"), "f 3",
                       UNTIMED "wall nanoseconds flow 3 60000000\n");
    assert_text_pushed(INGEST("'name':'app.inuse_space{}'"), "f 4096",
                       UNTIMED "inuse_space bytes level 1 4096\n");
    assert_text_pushed(NAMED("'units':'bytes'"), "f 4096",
                       UNTIMED "alloc_space bytes flow 1 4096\n");
    assert_text_pushed(NAMED("'units':'objects','aggregationType':'average'"), "f 2",
                       UNTIMED "inuse_objects count level 2 2\n");
    assert_text_pushed(NAMED("'aggregationType':'average'"), "f 2",
                       UNTIMED "samples count level 2 2\n");
    assert_text_refused(NAMED("'units':'miles'"), "f 1", ERROR_BAD_PARAMETER, "units: \"miles\"");
    assert_text_refused(NAMED("'sampleRate':'-1'"), "f 1", ERROR_BAD_PARAMETER, "sampleRate");
    assert_text_refused(NAMED("'sampleRate':'1'"), "f 9000000000000", ERROR_MALFORMED, "2^63");
}

static void test_text_is_taken_whole_or_not_at_all(void) {
    assert_text_pushed(NAMED("'format':'lines'"), "\xef\xbb\xbfmain;f 2\r\n\r\nmain;g\r\nmain;g",
                       UNTIMED "cpu nanoseconds flow 3 30000000\n");
    assert_text_pushed(NAMED("'format':'folded'"), "", UNTIMED "cpu nanoseconds flow 0 0\n");
    assert_text_refused(NAMED("'format':'folded'"), "a;b 1\na;c 1\na;d", ERROR_MALFORMED, "line 3");
    assert_text_refused(NAMED("'format':''"), "<h1>Not found</h1>", ERROR_NO_SAMPLES, "no stack");
    static const char utf16[] = "\xff\xfe"
                                "f\0;\0g\0\r\0\n\0";
    g_autoptr(GString) body = g_string_new_len(utf16, sizeof utf16 - 1);
    assert_pushed(NAMED("'format':'lines'"), body, UNTIMED ONE_SAMPLE);
}

static void test_formats(void) {
    assert_text_pushed(
        NAMED("'format':'speedscope','sampleRate':'10'"),
        "{\"shared\":{\"frames\":[{\"name\":\"f\"}]},\"profiles\":[{\"type\":\"sampled\","
        "\"unit\":\"none\",\"samples\":[[0]],\"weights\":[2]}]}",
        UNTIMED "cpu nanoseconds flow 2 200000000\n");
    assert_text_refused(NAMED("'format':'trie'"), "", ERROR_BAD_PARAMETER, "trie is an obsolete");
    assert_text_refused(NAMED("'content_type':'binary/octet-stream+tree'"), "", ERROR_BAD_PARAMETER,
                        "tree is an obsolete");
    assert_text_refused(NAMED("'format':'svg'"), "", ERROR_BAD_PARAMETER, "\"svg\" is not one of");
}

static void test_config_tells_kinds_of_events(void) {
    assert_form(LOCK_TYPES, "{\"delay\":{\"display-name\":\"block_duration\"}}",
                UNTIMED "block_contentions count flow 1 5\nblock_delay nanoseconds flow 1 5\n");
    assert_form(LOCK_TYPES, "{\"delay\":{\"display-name\":\"mutex_duration\",\"cumulative\":true}}",
                UNTIMED "mutex_contentions_cumulative count level 1 5\n"
                        "mutex_delay_cumulative nanoseconds level 1 5\n");
    assert_form("queued/count", "{\"queued\":{\"aggregation\":\"average\"}}",
                UNTIMED "queued count level 1 5\n");
    assert_form(HEAP_TYPES, "{}",
                UNTIMED "alloc_space bytes flow 1 5\ninuse_space bytes level 1 5\n");
    assert_form(HEAP_TYPES, NULL,
                UNTIMED "alloc_space_cumulative bytes level 1 5\ninuse_space bytes level 1 5\n");
    g_autoptr(GString) form = form_of(HEAP_TYPES, "[");
    assert_push_refused(NAMED(FORM), form, ERROR_MALFORMED, "sample_type_config");
}

static void test_cut_or_odd_form_is_refused(void) {
    g_autoptr(GString) form = form_of(LOCK_TYPES, "{}");
    assert_push_refused(NAMED("'content_type':'multipart/form-data'"), form, ERROR_BAD_PARAMETER,
                        "boundary");
    for (size_t size = form->len - strlen("\r\n"); size-- > 0;)
        assert_push_refused(NAMED(FORM), g_string_truncate(form, size), ERROR_MALFORMED,
                            "cut short");
    assert_push_refused(NAMED(FORM), end_form(add_part(form, "file", g_string_new("f 1"))),
                        ERROR_MALFORMED, "one part called \"profile\"");
    g_string_truncate(form, 0);
    for (int i = 0; i < 2; i++)
        add_part(form, "profile", g_string_new(""));
    assert_push_refused(NAMED(FORM), end_form(form), ERROR_MALFORMED, "two parts");
}

static uint64_t digest_of(const char *request, const GString *body) {
    g_autoptr(Pushed) pushed = decode_pushed(request, body);
    g_assert_no_error(pushed->error);
    return pushed->digests.at[0];
}

static void test_digest_tells_processes_apart_and_not_boundaries(void) {
    g_autoptr(GString) form = form_of(LOCK_TYPES, "{}");
    g_autoptr(GString) other = form_of(LOCK_TYPES, "{\"delay\":{\"display-name\":\"block_\"}}");
    uint64_t first = digest_of(INGEST("'name':'app{__session_id__=1}'," FORM), form);
    g_assert_cmpuint(first, !=, digest_of(INGEST("'name':'app{__session_id__=2}'," FORM), form));
    g_assert_cmpuint(first, !=, digest_of(INGEST("'name':'app{__session_id__=1}'," FORM), other));
    for (char *at = form->str; (at = memmem(at, form->len - (size_t)(at - form->str), "xyz", 3));)
        *at = 'a';
    g_assert_cmpuint(first, ==,
                     digest_of(INGEST("'name':'app{__session_id__=1}','content_type':"
                                      "'Multipart/Form-Data; boundary=\\'ayz\\''"),
                               gzip_in_place(form)));
}

/* Each sample is "CONTEXT, SPAN_ID, SPAN_NAME". */
static GString *recording_of(const char *const *samples) {
    g_auto(JfrWriter) w = jfr_writer_new();
    jfr_put_metadata(&w, "2 long\n5 java.lang.String\n21 jdk.ActiveSetting id:2 name:5 value:5\n"
                         "20 jdk.ExecutionSample startTime:2 contextId:2 spanId:2 spanName:2");
    jfr_put_event(&w, "21, 20, 'period, '20 ms");
    for (; *samples; samples++)
        jfr_put_event(&w, "20, 1001, %s", *samples);
    return jfr_append_chunk(g_string_new(NULL), &w);
}

static void put_entry(GString *out, unsigned map, uint64_t id, const char *value) {
    g_autoptr(GString) entry = g_string_new(NULL);
    wire_put_number(entry, 1, id);
    wire_put_bytes(entry, 2, value, strlen(value));
    wire_put_message(out, map, entry);
}

static GString *as_it_is(GString *part) {
    return part;
}

static GString *java_form(const char *const *samples, size_t cut, GString *(*pack)(GString *)) {
    GString *labels = g_string_new(NULL);
    put_entry(labels, 1, 7, "\12\4\10\1\20\2"); /* string 1 maps to string 2 */
    put_entry(labels, 2, 1, "route");
    put_entry(labels, 2, 2, "/pay");
    put_entry(labels, 2, 3, "GET");
    GString *form = add_part(g_string_new(NULL), "jfr", pack(recording_of(samples)));
    return end_form(add_part(form, "labels", pack(g_string_truncate(labels, labels->len - cut))));
}

#define JAVA NAMED("'format':'jfr'," FORM)
#define JAVA_HEAD "{'service':'app'} 1700000000000+1000\n"

static void test_jfr_labels_become_tags(void) {
    const char *const samples[] = {"7, 0, 0", "0, 0, 0", "7, 0, 0", "99, 0, 0", "7, 255, 3", NULL};
    g_autoptr(GString) form = java_form(samples, 0, as_it_is);
    g_autoptr(Pushed) pushed = decode_pushed(JAVA, form);
    g_assert_no_error(pushed->error);
    g_assert_cmpstr(pushed->text->str, ==, JAVA_HEAD "cpu nanoseconds flow 5 100000000\n");
    g_assert_cmpstr(pushed->tags->str, ==,
                    "route=/pay 40000000\n"
                    "route=/pay,span_id=00000000000000ff,span_name=GET 20000000\n");
    g_autoptr(GString) cut = java_form(samples, 1, gzip_in_place);
    assert_push_refused(JAVA, cut, ERROR_MALFORMED, "labels of the JFR file are cut short");
    g_autoptr(GString) idle = java_form((const char *[]){NULL}, 0, gzip_in_place);
    assert_pushed(JAVA, idle, JAVA_HEAD "cpu nanoseconds flow 0 0\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ingest/labels", test_name_gives_the_labels);
    g_test_add_func("/ingest/times", test_times_come_in_any_unit);
    g_test_add_func("/ingest/text-events", test_query_names_the_event_of_text);
    g_test_add_func("/ingest/whole-text", test_text_is_taken_whole_or_not_at_all);
    g_test_add_func("/ingest/formats", test_formats);
    g_test_add_func("/ingest/config", test_config_tells_kinds_of_events);
    g_test_add_func("/ingest/bad-form", test_cut_or_odd_form_is_refused);
    g_test_add_func("/ingest/digest", test_digest_tells_processes_apart_and_not_boundaries);
    g_test_add_func("/ingest/jfr-labels", test_jfr_labels_become_tags);
    return g_test_run();
}
