/* PATCH and DELETE of a profile. */
#include "storage/editing.h"

#include "decoder/base/error.h"
#include "decoder/text/lines.h"
#include "server/api/api.h"
#include "server/api/labels.h"

enum {
    MAX_BODY_SIZE = 256 << 10,
    MAX_NOTE_SIZE = 64 << 10
};

static bool check_note(const json_t *note, GError **error) {
    if (!json_is_string(note) || json_string_length(note) > MAX_NOTE_SIZE)
        return fail(error, ERROR_BAD_PARAMETER, "note: must be text of at most %d bytes",
                    MAX_NOTE_SIZE);
    for (const char *at = json_string_value(note); *at; at++)
        if (g_ascii_iscntrl(*at) && !strchr("\n\r\t", *at))
            return fail(error, ERROR_BAD_PARAMETER,
                        "note: may hold no control characters but line ends and tabs");
    return true;
}

static bool check_labels(json_t *labels, GError **error) {
    if (!json_is_object(labels))
        return fail(error, ERROR_BAD_PARAMETER,
                    "labels: must be an object, such as {\"env\": \"prod\", \"old\": null}");
    for (void *each = json_object_iter(labels); each; each = json_object_iter_next(labels, each)) {
        const char *key = json_object_iter_key(each);
        const json_t *value = json_object_iter_value(each);
        if (!json_is_string(value) && !json_is_null(value))
            return fail(error, ERROR_BAD_PARAMETER,
                        "%s: a label's value is text, or null to remove it", key);
        if (!check_label(key, json_is_null(value) ? "" : json_string_value(value), error))
            return false;
    }
    return true;
}

static bool read_member(const char *key, json_t *value, ProfileEdit *edit, GError **error) {
    if (g_str_equal(key, "name")) {
        edit->name = value;
        return json_string_length(value)
                   ? check_text(key, json_string_value(value), error)
                   : fail(error, ERROR_BAD_PARAMETER, "name: must be text, and not empty");
    }
    if (g_str_equal(key, "note"))
        return check_note(edit->note = value, error);
    if (g_str_equal(key, "labels"))
        return check_labels(edit->labels = value, error);
    if (!g_str_equal(key, "pinned"))
        return fail(error, ERROR_BAD_PARAMETER,
                    "%s: only name, note, pinned and labels can be changed", key);
    edit->pinned = value;
    return json_is_boolean(value) ||
           fail(error, ERROR_BAD_PARAMETER, "pinned: must be true or false");
}

static bool take(Request *request, const void *data, size_t size, GError **error) {
    GByteArray *body = request->body.state;
    if (body->len + size > MAX_BODY_SIZE)
        return fail(error, ERROR_TOO_LARGE, "a change may have at most %d bytes of JSON",
                    MAX_BODY_SIZE);
    g_byte_array_append(body, data, (guint)size);
    return true;
}

static bool finish(Request *request, GError **error) {
    const GByteArray *body = request->body.state;
    json_error_t fault;
    const char *start = body->len ? (const char *)body->data : "";
    Text text = {start, start + body->len};
    text_drop_prefix(&text, BYTE_ORDER_MARK);
    g_autoptr(json_t) change = json_loadb(text.at, text_size(text), JSON_REJECT_DUPLICATES, &fault);
    if (!json_is_object(change))
        return fail(error, ERROR_BAD_PARAMETER,
                    "the body must be a JSON object with any of name, note, pinned and labels%s%s",
                    change ? "" : ": ", change ? "" : fault.text);
    ProfileEdit edit = {.max_labels = MAX_LABELS};
    for (void *each = json_object_iter(change); each; each = json_object_iter_next(change, each))
        if (!read_member(json_object_iter_key(each), json_object_iter_value(each), &edit, error))
            return false;
    if (!store_edit_profile(request->app->store, request->argument, edit, error))
        return false;
    ingest_wake(request->app->ingest); /* only its pin may have kept it from expiring */
    return api_get_profile(request, error);
}

bool api_edit_profile(Request *request, GError **error) {
    if (!request_check_parameters(request, error))
        return false;
    request->body =
        (BodyReceiver){take, finish, NULL, g_byte_array_new(), (GDestroyNotify)g_byte_array_unref};
    return true;
}

bool api_delete_profile(Request *request, GError **error) {
    if (!request_check_parameters(request, error) ||
        !store_delete_profile(request->app->store, request->argument, error))
        return false;
    ingest_wake(request->app->ingest);
    return reply_no_content(request);
}
