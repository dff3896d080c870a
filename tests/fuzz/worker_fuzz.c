/* All that a worker which has been taken over could say, and the storing of what the server takes
 * from it. The first byte picks the work, and the rest is a script. */
#include "decoder/base/error.h"
#include "server/worker/slice_message.h"
#include "storage/catalog/editing.h"
#include "storage/catalog/summary.h"
#include "storage/catalog/symbols.h"
#include "storage/series/label_set.h"
#include "storage/series/slice.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"

static void store_and_describe(const Decoded *decoded) {
    ProfileId id = archive_add(decoded, (const char *[]){NULL});
    g_autoptr(GError) error = NULL;
    Snapshot *snapshot = snapshot_open(archive_store());
    ProfileRef ref;
    g_assert_true(snapshot_find(snapshot, id.text, &ref, NULL));
    g_auto(ProfileSummary) summary = {0};
    g_assert_true(snapshot_summary(snapshot, ref, &summary, NULL));
    g_assert_cmpuint(summary.events.count, ==, decoded->profile->events.count);
    g_auto(ProfileContents) contents = {0};
    g_assert_true(snapshot_contents(snapshot, ref, &contents, NULL));
    g_assert_cmpuint(contents.threads.count, ==, decoded->profile->threads.count);
    g_autoptr(Profile) loaded = snapshot_load(snapshot, ref, DETAIL_FUNCTIONS, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(profile_sample_count(loaded), ==, profile_sample_count(decoded->profile));
    snapshot_close(snapshot);
    g_auto(MissingModules) missing = {0};
    store_missing_symbols(archive_store(), 10, &missing, &error);
    g_assert_no_error(error);
    g_assert_true(store_delete_profile(archive_store(), id.text, NULL));
}

/* A stored file is there to be offered to later workers. */
static void store_files(const Decoded *decoded) {
    g_autoptr(GError) error = NULL;
    g_auto(AddedSymbols) added = {0};
    store_add_symbols(decoded, ORIGIN_STORE, &added, &error);
    g_assert_no_error(error);
}

static int lowest_free_descriptor(void) {
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static bool take_slice(G_GNUC_UNUSED void *context, GBytes *message, GError **error) {
    SliceHead head;
    g_autoptr(GBytes) packed = NULL;
    if (!slice_message_read(message, &head, &packed))
        return false;
    json_decref(head.labels);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(labels, SERVICE_LABEL, "app");
    g_auto(Slice) slice;
    return slice_init(&slice, labels, head.start, head.length, packed, error);
}

static void forget_slices(G_GNUC_UNUSED void *context) {
}

static void decode_and_store(WorkKind kind, Cursor script) {
    g_autoptr(json_t) request = json_object();
    g_autoptr(GBytes) listing = NULL;
    PushTask push = {request, &archive_decoding()->limits, take_slice, forget_slices};
    DecodeTask task = {.kind = kind, .push = kind == WORK_PUSH ? &push : NULL, .listing = &listing};
    g_auto(Decoded) decoded = {0};
    g_autoptr(GError) error = NULL;
    g_assert_true(archive_decode(task, script, &decoded, &error) == (error == NULL));
    if (error)
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
    else if (kind > WORK_FILE)
        g_assert_true((kind == WORK_LIST) == (listing != NULL));
    else if (decoded.profile)
        store_and_describe(&decoded);
    else
        store_files(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    static const WorkKind kinds[] = {WORK_UPLOAD, WORK_REFRESH, WORK_FILE,
                                     WORK_PUSH,   WORK_NAME,    WORK_LIST};
    WorkKind kind = kinds[cursor_u8(&input) % G_N_ELEMENTS(kinds)];
    decode_and_store(kind, input);
    /* A descriptor that leaks with some inputs soon passes this. */
    g_assert_cmpint(lowest_free_descriptor(), <, 64);
    return 0;
}
