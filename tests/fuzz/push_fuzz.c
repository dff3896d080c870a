/* A push in any protocol: what its route passes on, as JSON, and then its body. */
#include "decoder/base/error.h"
#include "decoder/model/pack.h"
#include "decoder/push/push.h"
#include "server/base/label_rules.h"
#include "tests/fuzz/fuzz.h"

/* The server blames the worker for a slice that it cannot read, and refuses a bad label. */
static void check_slice(G_GNUC_UNUSED void *context, const SliceHead *head,
                        const Profile *profile) {
    g_autoptr(GError) error = NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(head->labels, key, value) {
        check_label(key, json_string_value(value), &error);
        g_assert_no_error(error);
    }
    g_autoptr(GBytes) packed = profile_pack(profile);
    g_autoptr(Profile) stored = profile_unpack(packed, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(stored->events.count, >, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor body = cursor_over(data, size, false), text = take_part(&body);
    g_autoptr(json_t) request = json_loadb((const char *)text.at, cursor_left(&text), 0, NULL);
    g_autoptr(Source) source = source_from_memory(body.at, cursor_left(&body));
    DecodeOptions options = with_scratch_and_limit((DecodeOptions){0});
    g_autoptr(GError) error = NULL;
    bool is_read = decode_push(&(Envelope){source, request, &options, {check_slice}}, &error);
    g_assert_true(is_read == !error);
    if (error && error->code == ERROR_INTERNAL && !strstr(error->message, "no known protocol"))
        g_error("bad input was taken for the server's fault: %s", error->message);
    return 0;
}
