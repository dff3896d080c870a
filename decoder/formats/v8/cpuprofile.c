/* Turns V8's CPU profile into samples. V8 samples by the clock, whether or not the thread runs, so
 * the event is wall time. */
#include <inttypes.h>

#include "decoder/base/error.h"
#include "decoder/formats/json/outcome.h"
#include "decoder/formats/v8/cpu_file.h"
#include "decoder/formats/v8/readers.h"

#define WHAT "V8 CPU profile"

enum {
    /* V8 merges two queues of samples, which can put one a few places late. So many are sorted. */
    SORTED_SAMPLES = 64
};

/* V8 counts a node's ticks by line, but does not say which sample was where. Its samples take the
 * ticks a stride apart, so that each is taken once and every line is spread over the whole time. */
typedef struct {
    uint32_t taken, stride;
} TickCursor;

typedef struct {
    int64_t time;
    uint32_t node;
} TimedSample;

typedef struct {
    CpuFile *file;
    Profile *profile;
    uint32_t event, thread;
    TickCursor *ticks; /* by node */
    SampleWriter *writer;
    TimedSample pending[SORTED_SAMPLES]; /* a ring, in order of time */
    uint64_t added, written;
} Sampler;

bool cpuprofile_recognise(Cursor head) {
    return cpu_file_recognise(head);
}

/* A built-in function has no file, and the lines of its ticks are its caller's. */
static OpenStack stack_at_line(const Sampler *self, uint32_t node, uint32_t line) {
    OpenStack stack = v8_tree_stack(&self->file->tree, node);
    Frame frame = self->profile->frames.at[self->profile->locations.at[stack.leaf].first_frame];
    if (frame.file)
        stack.leaf =
            profile_named_location(self->profile, (Frame){frame.function, frame.file, line});
    return stack;
}

/* The first number from the golden section of `total` that has no factor in common with it. */
static uint32_t stride_for(uint32_t total) {
    for (uint32_t stride = (uint32_t)(total * 0.618) + 1;; stride++) {
        uint32_t divisor = total;
        for (uint32_t rest = stride; rest;) {
            uint32_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1)
            return stride;
    }
}

static OpenStack next_stack(Sampler *self, uint32_t node) {
    const NodeHits *hits = &self->file->hits.at[node];
    TickCursor *cursor = &self->ticks[node];
    const LineTicks *lines = hits->line_count ? &self->file->lines.at[hits->first_line] : NULL;
    uint32_t total = lines ? lines[hits->line_count - 1].ticks : 0;
    if (!lines || cursor->taken >= total)
        return v8_tree_stack(&self->file->tree, node);
    if (!cursor->stride)
        cursor->stride = stride_for(total);
    uint64_t tick = (uint64_t)cursor->taken++ * cursor->stride % total;
    uint32_t low = 0;
    for (uint32_t high = hits->line_count - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (tick < lines[middle].ticks)
            high = middle;
        else
            low = middle + 1;
    }
    return stack_at_line(self, node, lines[low].line);
}

static void tally(Sampler *self, OpenStack stack, uint64_t count) {
    if (count)
        profile_tally(self->profile,
                      (Tally){self->event, self->thread, profile_close_stack(self->profile, stack),
                              .samples = count, .weight = count});
}

static void tally_hit_counts(Sampler *self) {
    CpuFile *file = self->file;
    for (uint32_t node = 0; node < file->hits.count; node++) {
        const NodeHits *hits = &file->hits.at[node];
        uint32_t done = 0;
        for (uint32_t i = 0; i < hits->line_count; i++) {
            const LineTicks *line = &file->lines.at[hits->first_line + i];
            uint32_t count = MIN(line->ticks, hits->count) - done;
            tally(self, stack_at_line(self, node, line->line), count);
            done += count;
        }
        tally(self, v8_tree_stack(&file->tree, node), hits->count - done);
        builder_advance(&file->tree.builder, hits->count);
    }
}

static bool pop_node(CpuFile *file, uint32_t *node, GError **error) {
    uint32_t id = 0;
    if (!queue_pop(&file->samples, &id, error))
        return false;
    *node = index_map_find(&file->node_of_id, id, 0);
    return *node != NO_INDEX || fail(error, ERROR_MALFORMED,
                                     "the " WHAT " has a sample of node %u, but no such node", id);
}

static bool tally_samples(Sampler *self, GError **error) {
    for (uint64_t i = 0; i < self->file->samples.count; i++) {
        uint32_t node = 0;
        if (!pop_node(self->file, &node, error))
            return false;
        tally(self, next_stack(self, node), 1);
    }
    return true;
}

static TimedSample *pending_at(Sampler *self, uint64_t index) {
    return &self->pending[index % SORTED_SAMPLES];
}

/* A sample lasts until the next one, and the last until the profile ends. */
static void write_earliest(Sampler *self) {
    TimedSample sample = *pending_at(self, self->written++);
    int64_t end = self->written < self->added ? pending_at(self, self->written)->time
                  : self->file->is_cut        ? sample.time
                                              : MAX(self->file->end_time, sample.time);
    Sample columns = {{[COLUMN_TIME] = (uint64_t)MAX(sample.time, 1), /* 0 means unknown */
                       [COLUMN_WEIGHT] = (uint64_t)(end - sample.time)}};
    sample_writer_add(self->writer, self->event, self->thread, next_stack(self, sample.node),
                      &columns);
}

static void add_in_order(Sampler *self, TimedSample sample) {
    if (self->added - self->written == SORTED_SAMPLES)
        write_earliest(self);
    if (self->written) /* the time before this has been given to other samples */
        sample.time = MAX(sample.time, pending_at(self, self->written)->time);
    uint64_t at = self->added++;
    for (; at > self->written && pending_at(self, at - 1)->time > sample.time; at--)
        *pending_at(self, at) = *pending_at(self, at - 1);
    *pending_at(self, at) = sample;
}

static bool write_samples(Sampler *self, ChunkSink chunks, GError **error) {
    CpuFile *file = self->file;
    g_autoptr(SampleWriter) writer = self->writer = sample_writer_new(self->profile, chunks);
    TimedSample sample = {file->start_time};
    for (uint64_t left = MIN(file->samples.count, file->deltas.count); left; left--) {
        int64_t delta = 0;
        if (!pop_node(file, &sample.node, error) || !queue_pop(&file->deltas, &delta, error))
            return false;
        sample.time += delta;
        if (ABS(sample.time) >= INT64_C(1) << 62)
            return fail(error, ERROR_MALFORMED, "the " WHAT " has a time that is out of range");
        add_in_order(self, sample);
    }
    while (self->written < self->added)
        write_earliest(self);
    sample_writer_finish(writer);
    return true;
}

static bool has_hit_counts(const CpuFile *file) {
    for (uint32_t node = 0; node < file->hits.count; node++)
        if (file->hits.at[node].count)
            return true;
    return false;
}

static bool add_samples(CpuFile *file, ChunkSink chunks, GError **error) {
    Builder *builder = &file->tree.builder;
    bool has_times = file->samples.count && file->deltas.count;
    g_autofree TickCursor *ticks = g_new0(TickCursor, file->hits.count);
    Sampler self = {file, builder->profile,
                    has_times ? builder_event(builder, text_of("wall"), NULL, "nanoseconds")
                              : builder_event(builder, text_of("samples"), NULL, "count"),
                    builder_thread(builder, text_of(""), -1, -1), ticks};
    if (has_times)
        return write_samples(&self, chunks, error);
    /* Where the list of samples is cut, the hit counts are still whole. */
    if (file->samples.count && !(file->is_cut && has_hit_counts(file)))
        return tally_samples(&self, error);
    tally_hit_counts(&self);
    return true;
}

bool cpuprofile_read(Window *input, const DecodeOptions *options, Profile *profile,
                     GError **error) {
    g_auto(CpuFile) file;
    if (!cpu_file_parse(&file, input, options, profile, error))
        return false;
    if (!file.has_nodes)
        return json_fail_without(WHAT, "nodes", file.is_cut, error);
    if (!file.is_cut && file.deltas.count && file.deltas.count != file.samples.count)
        return fail(error, ERROR_MALFORMED,
                    "the " WHAT " is damaged: it has %" PRIu64 " samples, but %" PRIu64
                    " timeDeltas",
                    file.samples.count, file.deltas.count);
    return v8_tree_link(&file.tree, error) && add_samples(&file, options->chunks, error) &&
           json_finish(profile, WHAT, file.is_cut, "record for longer", error);
}
