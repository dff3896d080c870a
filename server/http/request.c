#include "server/http/request.h"

#include "decoder/base/error.h"
#include "server/base/units.h"

typedef struct {
    Request *request;
    GError **error;
    bool sound;
} Parsing;

static enum MHD_Result add_parameter(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                     const char *key, size_t key_size, const char *value,
                                     size_t value_size) {
    Parsing *parsing = context;
    value = value ? value : "";
    if (!key_size && !value_size)
        return MHD_YES;
    /* Validation by length also refuses a NUL, which would cut the string short. */
    if (!g_utf8_validate_len(key, key_size, NULL) ||
        !g_utf8_validate_len(value, value_size, NULL) || strlen(key) != key_size ||
        strlen(value) != value_size) {
        parsing->sound = fail(parsing->error, ERROR_BAD_PARAMETER,
                              "%s: must be percent-encoded UTF-8 text", key);
        return MHD_NO;
    }
    vec_push(&parsing->request->parameters, (Parameter){key, value, false});
    return MHD_YES;
}

bool request_parse(Request *request, GError **error) {
    Parsing parsing = {request, error, true};
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                                &parsing);
    return parsing.sound;
}

void request_release_body(Request *request) {
    if (request->body.free_state)
        request->body.free_state(request->body.state);
    request->body = (BodyReceiver){0};
}

void request_clear(Request *request) {
    request_release_body(request);
    g_clear_pointer(&request->response, MHD_destroy_response);
    vec_clear(&request->parameters);
    g_free(request->method);
    g_free(request->path);
    g_free(request->base_url);
    g_free(request->argument);
}

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

bool request_is_chunked(const Request *request) {
    return request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL;
}

uint64_t request_body_size(const Request *request) {
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? MIN(g_ascii_strtoull(length, NULL, 10), INT64_MAX) : 0;
}

const char *request_caller_name(const Request *request) {
    return *request->caller.name ? request->caller.name : NULL;
}

const char *request_client(const Request *request) {
    return *request->caller.name ? request->caller.hash.hex : request->peer->address;
}

GPtrArray *request_list(Request *request, const char *key) {
    GPtrArray *values = g_ptr_array_new();
    for (uint32_t i = 0; i < request->parameters.count; i++) {
        Parameter *parameter = &request->parameters.at[i];
        if (g_str_equal(parameter->key, key)) {
            parameter->used = true;
            g_ptr_array_add(values, (gpointer)parameter->value);
        }
    }
    return values;
}

bool request_text(Request *request, const char *key, const char **text, GError **error) {
    g_autoptr(GPtrArray) values = request_list(request, key);
    if (values->len == 1)
        *text = values->pdata[0];
    return values->len <= 1 || fail(error, ERROR_BAD_PARAMETER, "%s: give it only once", key);
}

bool request_required(Request *request, const char *key, const char **text, GError **error) {
    *text = "";
    return request_text(request, key, text, error) &&
           (**text ||
            fail(error, ERROR_BAD_PARAMETER, "%s: %s needs this parameter", key, request->path));
}

bool request_number(Request *request, const char *key, unsigned low, unsigned high,
                    unsigned *number, GError **error) {
    const char *text = NULL;
    guint64 value = *number;
    if (!request_text(request, key, &text, error))
        return false;
    if (text && !g_ascii_string_to_unsigned(text, 10, low, high, &value, NULL))
        return fail(error, ERROR_BAD_PARAMETER, "%s: \"%s\" is not a whole number from %u to %u",
                    key, text, low, high);
    *number = (unsigned)value;
    return true;
}

bool request_flag(Request *request, const char *key, bool *flag, GError **error) {
    const char *text = *flag ? "1" : "0";
    if (!request_text(request, key, &text, error))
        return false;
    *flag = g_str_equal(text, "1") || g_str_equal(text, "true");
    return *flag || g_str_equal(text, "0") || g_str_equal(text, "false") ||
           fail(error, ERROR_BAD_PARAMETER, "%s: \"%s\" is neither 0 nor 1", key, text);
}

static GDateTime *parse_time(const char *text) {
    gint64 seconds = 0;
    uint64_t age = 0;
    if (g_str_equal(text, "now") ||
        (g_str_has_prefix(text, "now-") && parse_age(text + strlen("now-"), &age)))
        return g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC - (int64_t)age);
    if (g_ascii_string_to_signed(text, 10, 0, INT64_MAX / G_USEC_PER_SEC, &seconds, NULL))
        return g_date_time_new_from_unix_utc(seconds);
    /* The plus of a time zone arrives as a space unless it was encoded. */
    g_autofree char *repaired = g_strdup(text);
    char *space = strrchr(repaired, ' ');
    if (space && strlen(space) == strlen("+00:00"))
        *space = '+';
    return g_date_time_new_from_iso8601(repaired, NULL);
}

bool request_time(Request *request, const char *key, int64_t *unix_seconds, GError **error) {
    const char *text = NULL;
    if (!request_text(request, key, &text, error))
        return false;
    g_autoptr(GDateTime) time = text ? parse_time(text) : NULL;
    if (time)
        *unix_seconds = g_date_time_to_unix(time);
    return time || !text ||
           fail(error, ERROR_BAD_PARAMETER,
                "%s: \"%s\" is not Unix seconds, a time such as 2026-01-31T09:30:00Z, or now-7d",
                key, text);
}

bool request_check_parameters(const Request *request, GError **error) {
    for (uint32_t i = 0; i < request->parameters.count; i++)
        if (!request->parameters.at[i].used)
            return fail(error, ERROR_BAD_PARAMETER, "%s: %s takes no such parameter",
                        request->parameters.at[i].key, request->path);
    return true;
}

bool request_has_type(const Request *request, const char *wanted) {
    const char *type = request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    return type && strcspn(type, "; ") == strlen(wanted) &&
           g_ascii_strncasecmp(type, wanted, strlen(wanted)) == 0;
}
