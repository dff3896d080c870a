#include "tests/unit/support/quoted_json.h"

#include "tests/unit/support/seeds.h"

GString *json_text(const char *quoted) {
    GString *text = g_string_new(quoted);
    g_strdelimit(text->str, "'", '"');
    seed_save("json", text->str, text->len);
    return text;
}

Decoded *decode_json(const char *quoted) {
    g_autoptr(GString) text = json_text(quoted);
    Decoded *decoded = decode_bytes(text, (DecodeOptions){0});
    g_assert_no_error(decoded->error);
    return decoded;
}

void assert_json_reads(const char *quoted, const char *expected) {
    g_autoptr(GString) text = json_text(quoted);
    assert_reads(text->str, expected);
}

void assert_json_refused(const char *quoted, ErrorCode code, const char *part) {
    g_autoptr(GString) text = json_text(quoted);
    assert_refused(text, code, part);
}

static void assert_cuts_show(const GString *text, const char *format) {
    for (size_t size = 1; size < text->len; size++) {
        g_autoptr(Source) source = source_from_memory(text->str, size);
        g_autoptr(Decoded) decoded = decode_source(source, (DecodeOptions){.format = format});
        if (decoded->profile)
            assert_warns(decoded, "truncated", "cut short");
        else
            assert_contains(decoded->error->message, "cut short");
    }
}

void assert_json_reads_however_saved(const char *quoted, const char *expected) {
    g_autoptr(GString) text = json_text(quoted);
    g_autofree char *format = g_strndup(expected, strcspn(expected, "\n"));
    assert_reads(text->str, expected);
    assert_cuts_show(text, format);
    g_autoptr(json_t) document = json_loads(text->str, 0, NULL);
    g_autofree char *sorted = json_dumps(document, JSON_SORT_KEYS | JSON_INDENT(1));
    assert_reads_however_saved(sorted, expected);
}
