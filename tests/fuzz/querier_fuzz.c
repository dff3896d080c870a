/* A call of the querier, to an archive with a few series. Its first byte picks the method, and its
 * second the codec. The rest is the message, and is also read as a selector. */
#include "decoder/base/error.h"
#include "server/grafana/json_mapping.h"
#include "server/grafana/methods.h"
#include "server/grafana/selector.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"

enum {
    QUERY_SECONDS = 60
};

static Namer *namer;

static void check_outcome(bool succeeded, const GError *error) {
    g_assert_true(succeeded == !error);
    g_assert_false(g_error_matches(error, STACKYARD_ERROR, ERROR_INTERNAL));
}

static void check_selector(Cursor input) {
    g_autofree char *text = cursor_dup(input);
    g_autoptr(GError) error = NULL;
    g_auto(Matches) matches = {0};
    bool is_parsed = selector_parse(text, &matches, &error);
    check_outcome(is_parsed, error);
    for (uint32_t i = 0; i < matches.count; i++) {
        g_autofree char *plain = key_in_plain_form(matches.at[i].key);
        g_assert_true(g_utf8_validate(matches.at[i].value, -1, NULL));
        g_assert_true(key_is_called(matches.at[i].key, plain));
    }
}

static void check_call(const QuerierMethod *method, QuerierBody body, bool takes_any_key) {
    g_autoptr(GError) error = NULL;
    g_auto(QuerierRequest) request = {.takes_any_key = takes_any_key};
    g_autoptr(GString) reply = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new(NULL);
    Snapshot *snapshot = snapshot_open(archive_store());
    bool is_answered = querier_request_parse(&request, method->request, body, &error) &&
                       method->answer((QuerierCall){&request, snapshot, namer}, reply, &error);
    snapshot_close(snapshot);
    check_outcome(is_answered, error);
    g_assert_true(message_to_json(cursor_over(reply->str, reply->len, false), method->reply, json));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!namer) {
        archive_add_series();
        namer = namer_new(archive_decoding(), QUERY_SECONDS);
    }
    Cursor input = cursor_over(data, size, false);
    const QuerierMethod *method = querier_methods;
    for (unsigned skipped = cursor_u8(&input) % 16; skipped && method[1].name; skipped--)
        method++;
    unsigned codec = cursor_u8(&input);
    check_selector(input);
    check_call(method, (QuerierBody){input, codec & 1, codec & 2}, codec & 4);
    return 0;
}
