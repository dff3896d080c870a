#include "server/http/reply.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "decoder/base/error.h"
#include "decoder/base/fd.h"
#include "decoder/base/protobuf.h"

#define RETRY_SECONDS "5"
/* Not Basic, though that is taken too: a browser would open its own dialog for it. */
#define CHALLENGE "Bearer realm=\"stackyard\""

enum {
    STREAM_BUFFER_SIZE = 256 << 10
};

/* Connect's clients go by the code, and retry unless it blames the request. */
static const struct {
    unsigned status;
    const char *code, *connect_code;
} error_kinds[ERROR_CODE_COUNT] = {
    [ERROR_INTERNAL] = {500, "internal", "internal"},
    [ERROR_UNKNOWN_FORMAT] = {422, "unknown-format", "invalid_argument"},
    [ERROR_MALFORMED] = {422, "malformed", "invalid_argument"},
    [ERROR_NO_SAMPLES] = {422, "no-samples", "invalid_argument"},
    [ERROR_ONLY_SYMBOLS] = {422, "no-samples", "invalid_argument"},
    [ERROR_WRONG_FILE] = {422, "wrong-file", "invalid_argument"},
    [ERROR_TOO_LARGE] = {413, "too-large", "invalid_argument"},
    [ERROR_DECODER_FAILED] = {422, "decoder-failed", "invalid_argument"},
    [ERROR_BAD_PARAMETER] = {400, "bad-parameter", "invalid_argument"},
    [ERROR_BAD_SELECTION] = {422, "bad-selection", "invalid_argument"},
    [ERROR_TOO_COSTLY] = {422, "too-costly", "invalid_argument"},
    [ERROR_UNAUTHORIZED] = {401, "unauthorized", "unauthenticated"},
    [ERROR_FORBIDDEN] = {403, "forbidden", "permission_denied"},
    [ERROR_NOT_FOUND] = {404, "not-found", "unimplemented"},
    [ERROR_BAD_METHOD] = {405, "method-not-allowed", "unimplemented"},
    [ERROR_STALLED] = {408, "stalled", "deadline_exceeded"},
    [ERROR_CONFLICT] = {409, "conflict", "aborted"},
    [ERROR_CANCELLED] = {409, "cancelled", "canceled"},
    [ERROR_BUSY] = {503, "busy", "unavailable"},
    [ERROR_DISK_FULL] = {507, "disk-full", "resource_exhausted"},
    [ERROR_OVER_LIMIT] = {429, "over-limit", "resource_exhausted"},
    [ERROR_MEDIA_TYPE] = {415, "media-type", "invalid_argument"},
    [ERROR_UNIMPLEMENTED] = {501, "unimplemented", "unimplemented"},
};

void reply_header(Request *request, const char *name, const char *value) {
    if (request->response)
        MHD_add_response_header(request->response, name, value);
}

static bool reply(Request *request, unsigned status, const char *media_type,
                  struct MHD_Response *response) {
    g_clear_pointer(&request->response, MHD_destroy_response);
    request->status = status;
    request->response = response;
    reply_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    return true;
}

bool reply_text(Request *request, unsigned status, const char *media_type, GString *body) {
    size_t size = body->len;
    return reply(request, status, media_type,
                 MHD_create_response_from_buffer_with_free_callback(
                     size, g_string_free(body, FALSE), g_free));
}

bool reply_no_content(Request *request) {
    return reply(request, MHD_HTTP_NO_CONTENT, "text/plain",
                 MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

static GString *json_text(json_t *value) {
    g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(value);
    return g_string_append_c(g_string_new(text), '\n');
}

bool reply_json(Request *request, unsigned status, json_t *body) {
    return reply_text(request, status, JSON_TYPE, json_text(body));
}

bool reply_file(Request *request, int fd, GError **error) {
    g_auto(Fd) owned = fd;
    struct stat file;
    if (fstat(owned, &file) != 0)
        return fail_errno(error, "cannot read the file");
    return reply(request, MHD_HTTP_OK, "application/octet-stream",
                 MHD_create_response_from_fd64((uint64_t)file.st_size, g_steal_fd(&owned)));
}

/* Writers push and libmicrohttpd pulls, so a thread and a pipe stand between them. */
typedef struct {
    Producer producer;
    pthread_t thread;
    int read_end;
    FILE *write_end;
    atomic_bool failed;
} Stream;

static void *produce(void *data) {
    Stream *stream = data;
    g_autofree char *buffer = g_malloc(STREAM_BUFFER_SIZE);
    setvbuf(stream->write_end, buffer, _IOFBF, STREAM_BUFFER_SIZE);
    stream->failed = !stream->producer.write(stream->producer.data, stream->write_end);
    fclose(stream->write_end);
    return NULL;
}

static ssize_t read_stream(void *data, G_GNUC_UNUSED uint64_t offset, char *buffer, size_t size) {
    ssize_t got = TEMP_FAILURE_RETRY(read(((Stream *)data)->read_end, buffer, size));
    if (got > 0)
        return got;
    return got == 0 && !((Stream *)data)->failed ? MHD_CONTENT_READER_END_OF_STREAM
                                                 : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void end_stream(void *data) {
    Stream *stream = data;
    close(stream->read_end); /* fails the writer's next write, if the client left early */
    pthread_join(stream->thread, NULL);
    stream->producer.free(stream->producer.data);
    g_free(stream);
}

static bool start_stream(Stream *stream) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fcntl(ends[0], F_SETPIPE_SZ, STREAM_BUFFER_SIZE);
    stream->read_end = ends[0];
    stream->write_end = fdopen(ends[1], "w");
    if (stream->write_end && pthread_create(&stream->thread, NULL, produce, stream) == 0)
        return true;
    close(ends[0]);
    if (stream->write_end)
        fclose(stream->write_end);
    else
        close(ends[1]);
    return false;
}

bool reply_stream(Request *request, const char *media_type, Producer producer, GError **error) {
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){.producer = producer};
    if (!start_stream(stream)) {
        producer.free(producer.data);
        g_free(stream);
        return fail(error, ERROR_BUSY,
                    "the server is out of threads or descriptors; try again shortly");
    }
    return reply(request, MHD_HTTP_OK, media_type,
                 MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BUFFER_SIZE,
                                                   read_stream, stream, end_stream));
}

void reply_as_download(Request *request, const char *disposition, const char *file_name) {
    g_autofree char *safe = g_strndup(file_name, 200);
    g_strcanon(safe, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".-_", '_');
    g_autofree char *value = g_strdup_printf("%s; filename=\"%s\"", disposition, safe);
    reply_header(request, "Content-Disposition", value);
    reply_header(request, "Content-Security-Policy", "sandbox; default-src 'none'");
}

void reply_as_unchanging(Request *request) {
    MHD_del_response_header(request->response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    reply_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "max-age=31536000, immutable");
}

/* POST /PACKAGE.NameService/METHOD. The path must tell, as a refusal can come before the route. */
static bool is_connect_call(const Request *request) {
    return request && g_str_equal(request->method, "POST") &&
           name_matches("/*.v1.*Service/*", request->path);
}

/* A google.rpc.Status in the request's encoding. OTLP's clients go by the HTTP status alone. */
static GString *otlp_error_body(const Request *request, const GError *error, const char **type) {
    const unsigned message_field = 2;
    g_autoptr(json_t) message = text_to_json(error->message);
    if (request_has_type(request, JSON_TYPE))
        return json_text(json_pack("{sO}", "message", message));
    GString *body = g_string_new(NULL);
    wire_put_text(body, message_field, json_string_value(message));
    *type = OTLP_TYPE;
    return body;
}

static GString *error_body(const Request *request, const GError *error, unsigned *status,
                           const char **type) {
    ErrorCode code = error->domain == STACKYARD_ERROR ? (ErrorCode)error->code : ERROR_INTERNAL;
    *status = error_kinds[code].status;
    *type = JSON_TYPE;
    bool is_otlp =
        request && g_str_equal(request->method, "POST") && g_str_equal(request->path, OTLP_PATH);
    if (*status == 422 && (is_otlp || is_connect_call(request)))
        *status = MHD_HTTP_BAD_REQUEST;
    if (is_otlp)
        return otlp_error_body(request, error, type);
    if (is_connect_call(request)) {
        return json_text(json_pack("{ss so}", "code", error_kinds[code].connect_code, "message",
                                   text_to_json(error->message)));
    }
    return json_text(json_pack("{s{ss so}}", "error", "code", error_kinds[code].code, "message",
                               text_to_json(error->message)));
}

static bool is_worth_retrying(unsigned status) {
    return status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS;
}

void reply_error(Request *request, const GError *error) {
    unsigned status = 0;
    const char *type = NULL;
    GString *body = error_body(request, error, &status, &type);
    reply_text(request, status, type, body);
    if (is_worth_retrying(status))
        reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, RETRY_SECONDS);
    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, CHALLENGE);
}

GString *raw_error_reply(const Request *request, const GError *error, unsigned *status) {
    const char *type = NULL;
    GString *message = error_body(request, error, status, &type);
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 %u %s\r\nContent-Type: %s\r\nX-Content-Type-Options: nosniff\r\n"
        "Content-Length: %zu\r\nConnection: close\r\n%s%s\r\n",
        *status, MHD_get_reason_phrase_for(*status), type, message->len,
        is_worth_retrying(*status) ? "Retry-After: " RETRY_SECONDS "\r\n" : "",
        *status == MHD_HTTP_UNAUTHORIZED ? "WWW-Authenticate: " CHALLENGE "\r\n" : "");
    return g_string_prepend(message, head);
}
