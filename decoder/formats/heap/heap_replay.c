#include "decoder/formats/heap/heap_replay.h"

#include "decoder/model/events.h"

/* The profile's events, in order. Each count of objects follows its bytes. */
typedef enum {
    ALLOC_SPACE,
    ALLOC_OBJECTS,
    INUSE_SPACE,
    INUSE_OBJECTS,
    PEAK_SPACE,
    PEAK_OBJECTS,
    HEAP_EVENT_COUNT,
} HeapEvent;

typedef struct {
    uint64_t bytes, objects;
} Usage;

/* One stack's part of the heap. Copying `live` for every stack at every new peak would be
 * quadratic, so a stack copies it before its first change after a peak. */
typedef struct {
    Usage live, at_peak;
    uint64_t peak_number; /* of the peak that `at_peak` belongs to */
    Usage allocated;      /* since the time last changed */
} Site;

struct HeapReplay {
    Profile *profile;
    SampleWriter *writer;
    uint32_t thread;
    Vec(Site) sites;      /* by stack */
    Vec(uint32_t) active; /* the stacks that have something to write for the current time */
    uint64_t time, total_bytes, live_bytes;
    uint64_t peak_time, peak_bytes, peak_number;
};

HeapReplay *heap_replay_new(Builder *builder, ChunkSink chunks) {
    static const char *const names[HEAP_EVENT_COUNT] = {"alloc_space", "alloc_objects",
                                                        "inuse_space", "inuse_objects",
                                                        "peak_space",  "peak_objects"};
    for (HeapEvent i = 0; i < HEAP_EVENT_COUNT; i++)
        builder_event(builder, text_of(names[i]), names[i],
                      g_str_has_suffix(names[i], "_space") ? "bytes" : "count");
    HeapReplay self = {builder->profile, sample_writer_new(builder->profile, chunks),
                       builder_thread(builder, text_of(""), -1, -1)};
    return g_memdup2(&self, sizeof self);
}

void heap_replay_free(HeapReplay *self) {
    sample_writer_free(self->writer);
    vec_clear(&self->sites);
    vec_clear(&self->active);
    g_free(self);
}

static inline void save_peak(const HeapReplay *self, Site *site) {
    if (site->peak_number != self->peak_number) {
        site->at_peak = site->live;
        site->peak_number = self->peak_number;
    }
}

bool heap_replay_allocate(HeapReplay *self, uint32_t stack, uint64_t size) {
    if (size > INT64_MAX - self->total_bytes)
        return false;
    vec_extend(&self->sites, stack + 1);
    Site *site = &self->sites.at[stack];
    save_peak(self, site);
    if (!site->allocated.objects)
        vec_push(&self->active, stack);
    site->live = (Usage){site->live.bytes + size, site->live.objects + 1};
    site->allocated = (Usage){site->allocated.bytes + size, site->allocated.objects + 1};
    self->total_bytes += size;
    self->live_bytes += size;
    if (self->live_bytes > self->peak_bytes) {
        self->peak_bytes = self->live_bytes;
        self->peak_time = self->time;
        self->peak_number++;
    }
    return true;
}

void heap_replay_release(HeapReplay *self, uint32_t stack, uint64_t size) {
    Site *site = &self->sites.at[stack];
    save_peak(self, site);
    site->live = (Usage){site->live.bytes - size, site->live.objects - 1};
    self->live_bytes -= size;
}

/* A sample's time of 0 means that it has none, so the clock starts at 1. */
static uint64_t clock_at(uint64_t time) {
    return time + 1;
}

static void write_sample(HeapReplay *self, HeapEvent event, uint32_t stack, uint64_t time,
                         uint64_t weight) {
    if (weight)
        sample_writer_add(self->writer, event, self->thread, whole_stack(stack),
                          &(Sample){{[COLUMN_TIME] = clock_at(time), [COLUMN_WEIGHT] = weight}});
}

static void write_usage(HeapReplay *self, HeapEvent space, uint32_t stack, uint64_t time,
                        Usage usage) {
    write_sample(self, space, stack, time, usage.bytes);
    write_sample(self, space + 1, stack, time, usage.objects);
}

static void write_active(HeapReplay *self) {
    for (uint32_t i = 0; i < self->active.count; i++) {
        uint32_t stack = self->active.at[i];
        Site *site = &self->sites.at[stack];
        write_usage(self, ALLOC_SPACE, stack, self->time, site->allocated);
        site->allocated = (Usage){0};
    }
    self->active.count = 0;
}

void heap_replay_set_time(HeapReplay *self, uint64_t time) {
    if (time <= self->time)
        return;
    write_active(self);
    self->time = time;
}

void heap_replay_finish(HeapReplay *self) {
    write_active(self);
    for (uint32_t stack = 0; stack < self->sites.count; stack++) {
        Site *site = &self->sites.at[stack];
        save_peak(self, site);
        write_usage(self, PEAK_SPACE, stack, self->peak_time, site->at_peak);
        write_usage(self, INUSE_SPACE, stack, self->time, site->live);
    }
    sample_writer_finish(self->writer);
    profile_cover(self->profile, (Interval){clock_at(0), clock_at(self->time)});
    self->profile->counting_event = ALLOC_OBJECTS + 1;
    events_finish(self->profile);
    self->profile->default_event = self->peak_bytes ? PEAK_SPACE : ALLOC_OBJECTS;
}
