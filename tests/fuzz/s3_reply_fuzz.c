/* What comes from shared stores, and their settings, one part each: the body of a reply from S3, a
 * value from PostgreSQL after its type, a credentials file, and lines with the bucket's address,
 * the endpoint, the region and the addressing style. Nothing is connected to. */
#include <libpq-fe.h>

#include "decoder/base/fd.h"
#include "storage/db/postgres_server.h"
#include "storage/db/postgres_values.h"
#include "storage/objects/keys.h"
#include "storage/objects/s3/exchange.h"
#include "storage/objects/s3/s3_driver.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"

#define PREFIX "a/"

static Cursor answer; /* to every request */

static void take_answer(S3Reply *reply) {
    *reply = (S3Reply){.status = 200};
    s3_reply_read_xml(reply, cursor_left(&answer) ? (const char *)answer.at : "",
                      cursor_left(&answer));
}

/* This takes the place of exchange.c. Nothing outside this archive may be deleted. */
ExchangeResult s3_exchange(G_GNUC_UNUSED CURL *curl, G_GNUC_UNUSED const S3Settings *settings,
                           const S3Request *request, S3Reply *reply, G_GNUC_UNUSED GError **error) {
    if (request->key && request->query)
        g_assert_true(strchr(request->key, '/') == strrchr(request->key, '/') &&
                      !strpbrk(request->query, "& \r\n"));
    take_answer(reply);
    return EXCHANGE_ANSWERED;
}

/* Retries need not wait. */
void g_usleep(G_GNUC_UNUSED gulong microseconds) {
}

static ObjectStore *bucket(void) {
    static ObjectStore *store;
    static const char empty[] = "<ListBucketResult/>";
    if (store)
        return store;
    g_autofree char *path = g_build_filename(archive_folder(), "bucket", NULL);
    g_setenv("AWS_ACCESS_KEY_ID", "a", TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", "b", TRUE);
    answer = cursor_over(empty, strlen(empty), false);
    store = s3_driver_open("s3://bucket/" PREFIX, data_folder_open(path, NULL), 1 << 20, NULL);
    g_assert_nonnull(store);
    return store;
}

static bool check_key(G_GNUC_UNUSED void *context, const char *key, G_GNUC_UNUSED GError **error) {
    g_assert_true(g_str_has_prefix(key, FILES_PREFIX) && !strchr(key + strlen(FILES_PREFIX), '/'));
    return true;
}

static void read_reply(Cursor xml) {
    ObjectStore *store = bucket();
    answer = xml;
    g_autoptr(GError) unlisted = NULL, unremoved = NULL;
    g_assert_true(objects_list(store, FILES_PREFIX, check_key, NULL, &unlisted) == !unlisted);
    g_assert_true(objects_remove_leftovers(store, &unremoved) == !unremoved);
    g_auto(S3Reply) reply = {0};
    take_answer(&reply);
    g_assert_cmpuint(reply.names->len, ==, reply.texts->len);
    const char *code = s3_reply_code(&reply);
    g_assert_true(!code[0] || !s3_reply_is_success(&reply));
    for (; *code; code++)
        g_assert_true(g_ascii_isgraph(*code));
}

static void read_value(Cursor value) {
    PGresAttDesc column = {.name = "value", .format = 1, .typid = cursor_u16(&value)};
    if (value.failed)
        return;
    g_autoptr(PGresult) result = PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    g_assert_true(PQsetResultAttrs(result, 1, &column) &&
                  PQsetvalue(result, 0, 0, (char *)value.at, (int)cursor_left(&value)));
    g_autofree DecodedRow *row = row_decode(result, 0);
    const Field *field = row->fields;
    if (!field->data)
        return;
    g_assert_cmpmem(field->data, field->size, value.at, cursor_left(&value));
    g_assert_cmpint(field->data[field->size], ==, '\0');
}

static void read_credentials(Cursor file) {
    g_auto(Fd) fd = memory_file(file.at, cursor_left(&file));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_setenv("AWS_SHARED_CREDENTIALS_FILE", path, TRUE);
    g_unsetenv("AWS_ACCESS_KEY_ID");
    g_unsetenv("AWS_PROFILE");
    g_auto(S3Credentials) credentials = {0};
    g_autoptr(GError) error = NULL;
    g_assert_true(s3_credentials_read(&credentials, &error) == !error);
    g_assert_true(error || (*credentials.secret && !strpbrk(credentials.key_id, "\r\n")));
}

/* Unlike setenv, putenv keeps no copy of each value that it was ever given. */
static void read_settings(Cursor lines) {
    static const char *const names[] = {"AWS_ENDPOINT_URL_S3", "AWS_REGION",
                                        "AWS_S3_ADDRESSING_STYLE"};
    static char variables[G_N_ELEMENTS(names)][256];
    g_autofree char *text = cursor_dup(lines);
    char *rest = text;
    const char *address = strsep(&rest, "\n");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = strsep(&rest, "\n");
        g_snprintf(variables[i], sizeof variables[i], "%s=%s", names[i], value ? value : "");
        putenv(variables[i]);
    }
    g_auto(S3Settings) settings = {0};
    g_autoptr(GError) error = NULL;
    g_assert_true(s3_settings_read(address, &settings, &error) == !error);
    if (!error)
        g_assert_true(!g_str_has_suffix(settings.bucket_url, "/") &&
                      (!*settings.prefix || g_str_has_suffix(settings.prefix, "/")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const readers[])(Cursor) = {read_reply, read_value, read_credentials,
                                              read_settings};
    Cursor input = cursor_over(data, size, false);
    for (size_t i = 0; i < G_N_ELEMENTS(readers) && (!i || cursor_left(&input)); i++)
        readers[i](take_part(&input));
    return 0;
}
