/* A packed profile and its chunks, one part each, and then every view and export of them.
 * Parts that are of format 1 are migrated first. */
#include "decoder/model/pack.h"
#include "server/export/chart_json.h"
#include "server/export/export.h"
#include "server/export/flame_json.h"
#include "server/query/address_tree.h"
#include "server/query/function.h"
#include "server/query/tag_totals.h"
#include "server/query/timeline.h"
#include "server/query/top.h"
#include "server/stats/compare.h"
#include "storage/db/format_1_blobs.h"
#include "tests/fuzz/fuzz.h"

static void check_flame(const Flame *flame) {
    for (uint32_t node = 1; node < flame->tree->nodes.count; node++)
        g_assert_cmpuint(flame->branches[node].total, <=,
                         flame->branches[flame->tree->nodes.at[node].parent].total);
    g_autoptr(GString) text = flame_to_json(flame);
    g_autoptr(json_t) json = json_loadb(text->str, text->len, 0, NULL);
    g_assert_nonnull(json);
}

static void run_views(Selection *selection, const Query *query, const char *function, size_t pick) {
    static const char *const groupings[] = {
        "function", "name",         "module",     "line", "comm",      "pid",       "tid",
        "cpu",      "memory-level", "cache-line", "page", "tag:route", "label:host"};
    G_GNUC_UNUSED g_autoptr(Top) top =
        top_build(selection, query, groupings[pick % G_N_ELEMENTS(groupings)], NULL);
    G_GNUC_UNUSED g_autoptr(TagTotals) tags = tag_totals_build(selection, query, NULL);
    G_GNUC_UNUSED g_autoptr(FunctionView) view =
        function_view(selection, query, function, NULL, NULL);
    G_GNUC_UNUSED g_autoptr(AddressTree) addresses =
        address_tree_build(selection, query, (AddressSearch){function}, NULL);
    G_GNUC_UNUSED g_autoptr(Timeline) timeline = timeline_build(selection, query, 8, 2, NULL);
    G_GNUC_UNUSED g_autoptr(Comparison) comparison =
        compare((Side){selection, &(Query){0}}, (Side){selection, query}, pick % 2, NULL);
    FlameView flame_view = {16, .search = "a", .base_query = query};
    flame_view.base = pick % 3 ? NULL : selection;
    g_autoptr(Flame) flame = flame_build(selection, query, flame_view, NULL);
    if (flame)
        check_flame(flame);
}

static void run_chart(Selection *selection, const Query *query, size_t pick) {
    static const char *const ids[] = {"a", "b"};
    ChartView view = {8, G_N_ELEMENTS(ids), .max_depth = 4, .with_waits = pick % 5, .search = "a"};
    g_autoptr(FlameChart) chart = flame_chart_build(selection, query, view, NULL);
    if (!chart)
        return;
    g_autoptr(GString) text = flame_chart_to_json(chart, ids);
    g_autoptr(json_t) json = json_loadb(text->str, text->len, JSON_DECODE_INT_AS_REAL, NULL);
    g_assert_nonnull(json);
    FoundSample found = {0};
    if (flame_chart_find(selection, query, view.with_waits, 20, &found, NULL) && found.sample)
        json_decref(found_sample_to_json(&found, ids[0]));
    g_clear_pointer(&found.reading, reading_free);
}

static void run_export(Selection *selection, const Query *query, size_t pick) {
    static const ExportFormat *const formats[] = {
        &folded_export, &pprof_export,    &speedscope_export, &perf_script_export,
        &svg_export,    &top_text_export, &top_csv_export};
    const ExportFormat *format = formats[pick % G_N_ELEMENTS(formats)];
    g_autoptr(Export) export =
        export_prepare(format, selection, query, (ExportOptions){pick % 2}, NULL);
    if (!export)
        return;
    static char room[64 << 10]; /* when it is full, as when a client leaves, the export stops */
    FILE *out = fmemopen(room, sizeof room, "w");
    format->write(export, out, NULL);
    fclose(out);
}

static void query_profile(const Profile *profile, GPtrArray *chunks, size_t pick) {
    static Pattern *pattern;
    static Matches tags;
    if (!pattern) {
        pattern = pattern_new("focus", "a", MATCH_ANYWHERE, NULL);
        matches_add(&tags, "tag", "route!~/a.*", NULL);
    }
    int64_t first_cpu = 0;
    const Query queries[] = {
        {0},
        {.invert = true, .fold_recursion = true, .hide = pattern},
        {.samples.tags = tags},
        {.skip_inlines = true, .focus = {pattern}, .focus_count = 1},
        {.samples = {.has_range = true, .start = 10, .end = OPEN_END}, .ignore = pattern},
        {.samples = {.cpus = {.at = &first_cpu, .count = 1}, .end = OPEN_END}},
    };
    const Query *query = &queries[pick % G_N_ELEMENTS(queries)];
    Name function = profile->functions.count ? profile->functions.at[0].name : NO_NAME;
    SingleProfile only = single_profile(profile, chunks);
    run_views(&only.selection, query, profile_text(profile, function), pick);
    run_chart(&only.selection, query, pick);
    run_export(&only.selection, query, pick);
}

static GBytes *format_1_blob_of(Cursor plain) {
    GByteArray *blob = g_bytes_unref_to_array(blob_of(plain));
    blob->data[0] = 2; /* the version of its profiles and chunks */
    return g_byte_array_free_to_bytes(blob);
}

static Profile *read_parts(Cursor input, GPtrArray *chunks) {
    g_autoptr(GBytes) packed = blob_of(take_part(&input));
    Profile *profile = profile_unpack(packed, NULL);
    while (profile && cursor_left(&input))
        g_ptr_array_add(chunks, blob_of(take_part(&input)));
    return profile;
}

/* Whatever format 1 could read must still unpack. */
static Profile *migrate_parts(Cursor input, GPtrArray *chunks) {
    g_autoptr(GBytes) old_blob = format_1_blob_of(take_part(&input));
    g_autoptr(Profile) old = format_1_read_profile(old_blob);
    if (!old)
        return NULL;
    while (cursor_left(&input)) {
        g_autoptr(GBytes) old_chunk = format_1_blob_of(take_part(&input));
        GBytes *chunk = format_1_convert_chunk(old_chunk, old);
        if (chunk)
            g_ptr_array_add(chunks, chunk);
    }
    g_autoptr(GBytes) packed = profile_pack(old);
    Profile *profile = profile_unpack(packed, NULL);
    g_assert_nonnull(profile);
    return profile;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(Profile) profile = read_parts(input, chunks);
    if (!profile)
        profile = migrate_parts(input, chunks);
    if (!profile)
        return 0;
    for (guint i = 0; i < chunks->len; i++)
        sample_chunk_may_overlap(chunks->pdata[i], (Interval){1, 2});
    query_profile(profile, chunks, size);

    g_autoptr(Profile) outline = profile_outline(profile);
    g_autoptr(GBytes) packed_outline = profile_pack(outline);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) stored_outline = profile_unpack(packed_outline, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(profile_sample_count(stored_outline), ==, profile_sample_count(profile));
    query_profile(stored_outline, chunks, size + 1);
    return 0;
}
