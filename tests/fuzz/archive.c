#include "tests/fuzz/archive.h"

#include <stdio.h>

#include "decoder/base/fd.h"
#include "decoder/model/pack.h"
#include "server/host/local_files.h"
#include "storage/catalog/profiles.h"
#include "storage/series/compaction.h"
#include "storage/series/label_set.h"
#include "storage/series/log.h"
#include "tests/fuzz/scripted_worker.h"
#include "tests/unit/support/bytes.h"
#include "tests/unit/support/model.h"

static char *folder;
static DecodeContext decoding = {
    .limits = {.max_expanded = 1 << 20, .max_memory = 1 << 28, .max_seconds = 5}};

static void remove_folder(void) {
    store_close(decoding.store);
    remove_tree(folder);
}

Store *archive_store(void) {
    static char *symbol_folders[2];
    static LocalFiles local;
    if (decoding.store)
        return decoding.store;
    g_autoptr(GError) error = NULL;
    symbol_folders[0] = folder = g_dir_make_tmp("stackyard-fuzz-XXXXXX", &error);
    decoding.store = folder ? store_open((StoreOptions){.folder = folder}, &error) : NULL;
    g_assert_no_error(error);
    atexit(remove_folder);
    local = local_files(symbol_folders, false);
    decoding.local_files = &local.finder;
    slots_init(&decoding.slots, 1);
    return decoding.store;
}

const char *archive_folder(void) {
    archive_store();
    return folder;
}

DecodeContext *archive_decoding(void) {
    archive_store();
    return &decoding;
}

bool archive_decode(DecodeTask task, Cursor script, Decoded *decoded, GError **error) {
    g_auto(Fd) input = memory_file("input", strlen("input"));
    Feed feed;
    feed_init(&feed);
    feed_grow(&feed, strlen("input"));
    feed_end(&feed, false);
    scripted_worker_load(script);
    task.decoding = archive_decoding();
    task.input = input;
    task.feed = &feed;
    task.keeps_files = true;
    return supervise_decode(&task, decoded, error);
}

ProfileId archive_add(const Decoded *decoded, const char *const *labels) {
    g_autoptr(GHashTable) table = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *labels; labels += 2)
        g_hash_table_insert(table, (gpointer)labels[0], (gpointer)labels[1]);
    g_autoptr(GError) error = NULL;
    NewProfile new = {.name = "app", .time = 1700000000, .labels = table};
    new.original = spool_create(archive_store(), 0, &error);
    g_assert_no_error(error);
    ProfileId id;
    store_add_profile(archive_store(), &new, decoded, &id, &error);
    g_assert_no_error(error);
    spool_free(new.original);
    return id;
}

static GBytes *packed_slice(unsigned work) {
    g_autofree char *stacks = g_strdup_printf("app;main;work %u\napp;main;idle 5", work);
    g_autoptr(Profile) profile = profile_of("cpu", stacks);
    Name level = profile_name(profile, "inuse_space");
    profile->events.at[0].unit = profile_name(profile, "nanoseconds");
    vec_push(&profile->events,
             (Event){level, level, profile_name(profile, "bytes"), .is_level = true});
    Label tags[] = {{profile_name(profile, "route"), profile_name(profile, "/pay")},
                    {profile_name(profile, "span_id"), profile_name(profile, "0a")}};
    Tally tagged = profile->tallies.at[0];
    tagged.tag_set = profile_tag_set(profile, tags, G_N_ELEMENTS(tags));
    for (tagged.event = 0; tagged.event < profile->events.count; tagged.event++)
        profile_tally(profile, tagged);
    return profile_pack(profile);
}

static void add_slice(SeriesLog *log, unsigned quarter, const char *pod) {
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(labels, SERVICE_LABEL, "app");
    g_hash_table_insert(labels, "k8s.pod", (gpointer)pod);
    g_hash_table_insert(labels, "version", quarter < 6 ? "1" : "2");
    g_autoptr(GBytes) packed = packed_slice((quarter < 6 ? 30 : 60) + quarter % 3);
    int64_t length = 15 * MINUTE_MS, start = 1700000000 * SECOND_MS + quarter * length;
    g_auto(Slice) slice;
    g_assert_true(slice_init(&slice, labels, start, length, packed, NULL));
    g_assert_true(series_log_append(log, &slice, 1, &(SliceOutcomes){0}, NULL));
}

void archive_add_series(void) {
    SeriesLog *log = series_log_new(archive_store(), (SeriesLimits){100, 100});
    for (unsigned quarter = 0; quarter < 12; quarter++) {
        CompactionPass later = {g_get_real_time() / 1000 + HOUR_MS};
        for (unsigned jobs = quarter == 8; jobs;) {
            jobs = 0;
            g_assert_true(series_compact(archive_store(), later, &jobs, NULL));
        }
        add_slice(log, quarter, "a");
        add_slice(log, quarter, "b");
    }
    series_log_free(log);
}
