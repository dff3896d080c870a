/* Parses speedscope's JSON. Stacks run root first, and index one list of frames:
 *
 *     {"shared": {"frames": [{"name": "main", "file": "app.py", "line": 3}]},
 *      "profiles": [
 *        {"type": "sampled", "name": "worker", "unit": "seconds", "startValue": 0, "endValue": 2,
 *         "samples": [[0], [0]], "weights": [1, 1]},
 *        {"type": "evented", ...,
 *         "events": [{"type": "O", "frame": 0, "at": 0}, {"type": "C", "frame": 0, "at": 2}]}]}
 *
 * py-spy and rbspy write the frames last, so stacks are built of locations that have no frames yet.
 * The members called "stackyard" are those that server/export/speedscope.c adds. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/common/reader.h"
#include "decoder/formats/json/queue.h"

enum {
    MAX_SPEEDSCOPE_FRAMES = 10000000,
    MAX_SPEEDSCOPE_PROFILES = 100000,
};

typedef struct {
    Name name, file;
    uint32_t line;
} SharedFrame;

/* One of the file's profiles, which is usually a thread. Each has a run of the three queues. */
typedef struct {
    Name name, unit;
    long double start, end;
    uint64_t stack_count, value_count, count_count;
    bool is_evented, is_sampled;
    bool has_fractions; /* among its values */
    bool is_threadless;
} Track;

typedef struct {
    Builder builder;
    Vec(SharedFrame) frames;
    bool has_frames; /* and their list has ended */
    IndexMap location_of_frame;
    uint32_t used_frames; /* one more than the highest index in a stack */
    Vec(Track) tracks;    /* those that have ended */
    Queue stacks;         /* of uint32_t: each sample's, or the one that each event leaves open */
    Queue values;         /* of long double: each sample's weight, or each event's time */
    Queue counts;         /* of long double: how many samples each of our own stacks stands for */
    Name exporter;
    Name event, unit; /* of our own export */
    bool is_cut;
} SpeedscopeFile;

bool speedscope_file_recognise(Cursor head);

/* Initialises `file`, which must be cleared whatever the result. */
bool speedscope_file_parse(SpeedscopeFile *file, Window *input, const DecodeOptions *options,
                           Profile *profile, GError **error);
void speedscope_file_clear(SpeedscopeFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpeedscopeFile, speedscope_file_clear)
