/* perf's pipe, and then a listing of /proc/PID/maps, which is also read as a worker's part. The
 * slices must have no gaps, and each goes through the decoder. */
#include "server/agent/recording/cutter.h"
#include "server/worker/slice_parts.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/stand_in_system.h"

#define SECOND UINT64_C(1000000000)

enum {
    PIECE = 500,
    MAX_BYTES = 4096
};

static void check_slice(void *context, RawSlice *taken) {
    g_autoptr(RawSlice) slice = taken;
    int64_t *end = context;
    g_assert_cmpint(slice->start, ==, *end);
    g_assert_cmpint(slice->length, >, 0);
    *end += slice->length;
    if (slice->fd < 0)
        return;
    g_autoptr(Source) source = source_from_fd(slice->fd);
    g_autoptr(Profile) profile = decode(source, &(DecodeOptions){.is_slice = true}, NULL);
    for (uint32_t event = 0; profile && event < profile->events.count; event++)
        g_bytes_unref(slice_part_new(profile, event, &(CutSlice){0}));
}

static void cut(Cursor pipe, bool splits_by_cgroup) {
    int64_t end = SECOND;
    g_autoptr(Cutter) cutter = cutter_new(&(CutterOptions){10 * SECOND, MAX_BYTES, splits_by_cgroup,
                                                           &stand_in_system, check_slice, &end});
    cutter_begin(cutter, stand_in.now = SECOND, 0);
    while (cursor_left(&pipe)) {
        Cursor piece = cursor_take(&pipe, MIN(cursor_left(&pipe), PIECE));
        g_autoptr(GError) error = NULL;
        if (!cutter_feed(cutter, piece.at, cursor_left(&piece), &error)) {
            g_assert_nonnull(error);
            break;
        }
        cutter_advance(cutter, stand_in.now += 3 * SECOND, 0);
    }
    cutter_finish(cutter, stand_in.now += 30 * SECOND);
    g_assert_cmpint(end, >=, (int64_t)stand_in.now);
}

static void read_part(Cursor input) {
    g_autoptr(GBytes) message = g_bytes_new(input.at, cursor_left(&input));
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(BuildId));
    g_autoptr(GBytes) pprof = slice_part_read(message, ids);
    g_assert_true(!pprof || g_bytes_get_size(pprof) < g_bytes_get_size(message));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false);
    Cursor pipe = take_part(&input), listing = take_part(&input);
    g_autofree char *maps = cursor_dup(listing);
    stand_in = (StandInState){.last_ended_task = 150, .removed_cgroup = 8, .maps = maps};
    cut(pipe, false);
    cut(pipe, true);
    read_part(listing);
    return 0;
}
