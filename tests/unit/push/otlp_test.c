/* OTLP's profiles. The wire format is written by field number, apart from the reader's schema. */
#include "decoder/base/protobuf.h"
#include "tests/unit/support/pushing.h"

#define WIRE "{'protocol':'otlp'}"
#define JSON "{'protocol':'otlp','is_json':true}"
#define OLDER "opentelemetry-proto 1.10"

/* With single quotes. `profile` is the members of the one profile. */
static GString *json_request(const char *profile) {
    GString *body = g_string_new(NULL);
    g_string_printf(
        body,
        "{'resourceProfiles':[{'resource':{'attributes':["
        "{'keyStrindex':8,'value':{'stringValueStrindex':5}},{'key':'on','value':{'boolValue':true}"
        "},"
        "{'key':'n','value':{'intValue':'-3'}},{'key':'x','value':{'doubleValue':0.1}},"
        "{'key':'list','value':{'arrayValue':{}}},{'key':'process.pid','value':{'intValue':7}}]},"
        "'scopeProfiles':[{'profiles':[{%s}]}]}],"
        "'dictionary':{'stringTable':['','samples','count','cpu','microseconds','main','route',"
        "'inuse_space','service.name','bytes','thread.id'],"
        "'functionTable':[{},{'nameStrindex':5}],'locationTable':[{},{'lines':[{'functionIndex':1}]"
        "}],"
        "'stack_table':[{},{'location_indices':[1]}],"
        "'linkTable':[{},{'traceId':'000102030405060708090A0B0C0D0E0F','spanId':'00000000000000ff'}"
        "],"
        "'attributeTable':[{},{'keyStrindex':6,'value':{'stringValue':'/a'}},"
        "{'keyStrindex':10,'value':{'intValue':9}}]}}",
        profile);
    g_strdelimit(body->str, "'", '"');
    return body;
}

#define COUNTS "'sampleType':{'typeStrindex':1,'unitStrindex':2},"
#define OF_CPU COUNTS "'periodType':{'typeStrindex':3,'unitStrindex':4},'period':'10',"
#define LABELS "{'n':'-3','on':'true','service':'main','x':'0.1'}"

static void assert_profile(const char *profile, const char *expected) {
    g_autoptr(GString) body = json_request(profile);
    assert_pushed(JSON, body, expected);
    assert_pushed(JSON, gzip_in_place(g_string_prepend(body, "\xef\xbb\xbf")), expected);
}

static void assert_profile_refused(const char *profile, const char *part) {
    g_autoptr(GString) body = json_request(profile);
    assert_push_refused(JSON, body, ERROR_MALFORMED, part);
}

static void test_each_form_of_sample_counts(void) {
    assert_profile(OF_CPU "'timeUnixNano':'5000000000','durationNano':2000000000,'samples':["
                          "{'stackIndex':1,'values':['10']},{'timestampsUnixNano':['1','2','3']},"
                          "{'stackIndex':1,'values':[2,3],'timestampsUnixNano':[1,2]}]",
                   LABELS " 5000+2000\ncpu nanoseconds flow 18 180000\n");
    assert_profile(COUNTS "'samples':[{'timestampsUnixNano':['9000000','7000000']}]",
                   LABELS " 7+0\nsamples count flow 2 2\n");
    assert_profile(OF_CPU "'profileId':'0a'", LABELS " 0+0 id\ncpu nanoseconds flow 0 0\n");
    assert_profile("", "");
}

static void test_level_keeps_its_process(void) {
    assert_profile("'sampleType':{'typeStrindex':7,'unitStrindex':9},'samples':[{'values':[64]}]",
                   "{'n':'-3','on':'true','process.pid':'7','service':'main','x':'0.1'} 0+0\n"
                   "inuse_space bytes level 1 64\n");
}

static void test_attributes_and_links_are_tags(void) {
    g_autoptr(GString) body =
        json_request(COUNTS "'samples':[{'values':[4],'attributeIndices':[1,2],'linkIndex':1},{'"
                            "values':[1],'attributeIndices':[2]}]");
    g_autoptr(Pushed) pushed = decode_pushed(JSON, body);
    g_assert_no_error(pushed->error);
    g_assert_cmpstr(
        pushed->tags->str, ==,
        "route=/a,trace_id=000102030405060708090a0b0c0d0e0f,span_id=00000000000000ff 4\n");
}

static void test_bad_json_is_refused(void) {
    assert_profile_refused("'samples':[{'values':[1],'stackIndex':2}]", "outside its stack table");
    assert_profile_refused("'samples':[{'values':[1],'linkIndex':-1}]", "outside its link table");
    assert_profile_refused("'samples':[{'values':[-1]}]", "negative");
    assert_profile_refused("'samples':[{'values':['9223372036854775807']},{'values':[1]}]", "2^63");
    assert_profile_refused("'samples':[{'values':[1],'timestampsUnixNano':[1,2]}]", "unequal");
    assert_profile_refused("'samples':[{'values':['1x']}]",
                           "\"values\" in the OTLP request is not an integer");
    assert_profile_refused("'samples':{}", "not an array");
    assert_profile_refused("'sample':[{'values':[1]}]", OLDER);
    assert_profile_refused("]", "valid JSON");
}

/* `profile` is appended to one that counts samples. Attribute 1 is a frame's, and 2 a sample's. */
static GString *wire_request(const char *profile, size_t size) {
    static const char *const strings[] = {"", "samples", "count", "profile.frame.type", "k"};
    GString *body = g_string_new(NULL);
    g_autoptr(GString) inner =
        g_string_append_len(g_string_new("\12\4\10\1\20\2"), profile, (gssize)size);
    g_autoptr(GString) outer = g_string_new(NULL);
    wire_put_message(outer, 2, inner);
    wire_put_message(inner, 2, outer);
    wire_put_message(body, 1, inner);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        wire_put_text(inner, 5, strings[i]);
    wire_put_text(inner, 4, "");
    wire_put_text(inner, 4, "\22\1s");
    wire_put_text(inner, 6, "");
    wire_put_text(inner, 6, "\10\3\22\3\12\1n");
    wire_put_text(inner, 6, "\10\4\22\3\12\1v");
    wire_put_message(body, 2, inner);
    return body;
}

#define WIRE_REQUEST(profile) wire_request(profile, sizeof(profile) - 1)
#define TIMESTAMP "\52\10\100\102\17\0\0\0\0\0" /* one, at a millisecond */

static void test_wire_format(void) {
    g_autoptr(GString) body = WIRE_REQUEST("\22\11\22\1\2\42\1\3\42\1\4"
                                           "\22\12" TIMESTAMP "\31\200\204\36\0\0\0\0\0\370\7\1");
    assert_pushed(WIRE, body, "{} 2+0\nsamples count flow 8 8\n");
    g_autoptr(GString) unpacked = WIRE_REQUEST("\22\15\20\2\40\5\51\100\102\17\0\0\0\0\0");
    assert_pushed(WIRE, unpacked, "{} 1+0\nsamples count flow 5 5\n");
    g_autoptr(GString) cut = g_string_new_len(body->str, (gssize)body->len - 1);
    assert_push_refused(WIRE, cut, ERROR_MALFORMED, "cut short");
    assert_pushed(WIRE, g_string_truncate(body, 0), "");
}

static void test_older_layouts_are_refused(void) {
    GString *const bodies[] = {
        WIRE_REQUEST("\22\3\22\1\2"),             /* 1.9: a value alone */
        WIRE_REQUEST("\22\6\22\1\2\32\1\2"),      /* with attributes */
        WIRE_REQUEST("\22\5\22\1\2\40\1"),        /* with a link */
        WIRE_REQUEST("\22\14\40\1" TIMESTAMP),    /* a link and a timestamp alone */
        WIRE_REQUEST("\22\15\22\1\1" TIMESTAMP),  /* with a timestamp */
        WIRE_REQUEST("\22\15\22\1\11" TIMESTAMP), /* likewise, and larger */
        WIRE_REQUEST("\22\5\20\1\32\1\2\32\1\1"), /* 1.7: a range of the profile's locations */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        assert_push_refused(WIRE, bodies[i], ERROR_MALFORMED, OLDER);
        g_string_free(bodies[i], TRUE);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/otlp/samples", test_each_form_of_sample_counts);
    g_test_add_func("/otlp/level", test_level_keeps_its_process);
    g_test_add_func("/otlp/tags", test_attributes_and_links_are_tags);
    g_test_add_func("/otlp/bad-json", test_bad_json_is_refused);
    g_test_add_func("/otlp/wire", test_wire_format);
    g_test_add_func("/otlp/older", test_older_layouts_are_refused);
    return g_test_run();
}
