#include "decoder/formats/jfr/samples.h"

#include "decoder/formats/jfr/stacks.h"

enum {
    MAX_BATCH = 1000 /* async-profiler puts no more samples of an idle thread into one event */
};

JfrSamples jfr_samples_make(Profile *profile, const DecodeOptions *options) {
    return (JfrSamples){builder_make(profile, options->progress),
                        options->is_slice ? NULL : sample_writer_new(profile, options->chunks)};
}

void jfr_samples_clear(JfrSamples *samples) {
    builder_clear(&samples->builder);
    g_clear_pointer(&samples->writer, sample_writer_free);
    jfr_labels_clear(&samples->labels);
    jfr_survey_clear(&samples->survey);
    jfr_measures_clear(&samples->measures);
    vec_clear(&samples->native_heap.calls);
    vec_clear(&samples->live_objects);
}

static uint32_t event_of(JfrSamples *self, unsigned measure) {
    uint32_t event = jfr_measure_event(&self->measures, measure, self->builder.profile);
    self->has_too_many_events |= event == NO_INDEX;
    return event;
}

static void write_sample(JfrSamples *self, uint32_t event, JfrSample sample) {
    if (event == NO_INDEX)
        return;
    Sample columns = {.column = {[COLUMN_TIME] = sample.time, [COLUMN_WEIGHT] = sample.weight}};
    if (self->writer)
        sample_writer_add(self->writer, event, sample.thread, whole_stack(sample.stack), &columns);
    else
        profile_tally(self->builder.profile, (Tally){event, sample.thread, sample.stack,
                                                     sample.tag_set, 1, sample.weight});
    builder_advance(&self->builder, 1);
}

/* With both, async-profiler writes wall-clock samples among the others, and gives only them a
 * thread's state. */
static bool is_wall_among_others(const JfrSamples *self, JfrChunk *chunk, const JfrRecord *record) {
    return self->survey.settings.has_wall &&
           !text_is(jfr_text(chunk, record->of[JFR_STATE]), "STATE_DEFAULT");
}

/* What the event itself says. A sampled one stands for at least its measure's period. */
static uint64_t own_weight(const JfrSamples *self, const JfrChunk *chunk, JfrKind kind,
                           const JfrRecord *record) {
    switch (kind) {
    case JFR_EXECUTION_SAMPLE:
    case JFR_WALL_CLOCK_SAMPLE:
    case JFR_NATIVE_METHOD_SAMPLE:
        return 1;
    case JFR_IN_NEW_TLAB:
        return MAX(record->of[JFR_TLAB_SIZE].number, record->of[JFR_SIZE].number);
    case JFR_ALLOCATION_SAMPLE:
        return jfr_allocation_weight(&self->survey, record);
    case JFR_OUTSIDE_TLAB:
    case JFR_LIVE_OBJECT:
    case JFR_MALLOC:
        return record->of[JFR_SIZE].number;
    default:
        return jfr_nanoseconds(chunk, record->of[JFR_DURATION].number);
    }
}

/* The samples are spread from the event's time on, so that a range of time gets its share. */
static void write_batch(JfrSamples *self, JfrChunk *chunk, const JfrRecord *record,
                        JfrSample sample) {
    uint64_t count = record->of[JFR_SAMPLES].field ? record->of[JFR_SAMPLES].number : 1;
    if (count > MAX_BATCH) {
        chunk->is_partial = true;
        return;
    }
    uint64_t span = jfr_nanoseconds(chunk, record->of[JFR_TIME_SPAN].number);
    uint64_t step =
        span && count > 1 ? span / (count - 1) : self->measures.of[JFR_WALL_CLOCK_SAMPLE].period;
    for (; count; count--) {
        write_sample(self, event_of(self, JFR_WALL_CLOCK_SAMPLE), sample);
        sample.time = MIN(sample.time + step, INT64_MAX);
    }
}

/* False if the sample is left out: the chunk lacks its stack, or it is an allocation without one,
 * as those of the JVM's own compiler threads are. */
static bool find_stack(JfrSamples *self, JfrStacks *stacks, JfrKind kind, const JfrRecord *record,
                       uint32_t *stack) {
    *stack = jfr_stack(stacks, record->of[JFR_STACK_TRACE]);
    bool is_allocation =
        kind == JFR_IN_NEW_TLAB || kind == JFR_OUTSIDE_TLAB || kind == JFR_ALLOCATION_SAMPLE;
    self->allocations += is_allocation;
    if (*stack != EMPTY_STACK)
        return *stack != NO_INDEX;
    self->stackless_allocations += is_allocation;
    if (!is_allocation)
        *stack = builder_finish_stack(&self->builder);
    return !is_allocation;
}

/* The recorder writes a wait when it ends, and it may have begun long before the recording. */
static uint64_t time_of(const JfrChunk *chunk, JfrKind kind, const JfrRecord *record) {
    uint64_t duration = kind == JFR_CPU_TIME_SAMPLE ? 0 : record->of[JFR_DURATION].number;
    return jfr_time(chunk, record->of[JFR_START_TIME].number + duration);
}

static void add_event(JfrSamples *self, JfrStacks *stacks, JfrKind kind, const JfrRecord *record) {
    JfrChunk *chunk = stacks->chunk;
    JfrSample sample = {.time = time_of(chunk, kind, record)};
    uint64_t address = record->of[JFR_ADDRESS].number;
    if (kind == JFR_FREE) {
        vec_push(&self->native_heap.calls, (JfrHeapCall){address, sample});
        return;
    }
    if (!find_stack(self, stacks, kind, record, &sample.stack))
        return;
    unsigned measure = kind == JFR_EXECUTION_SAMPLE && is_wall_among_others(self, chunk, record)
                           ? JFR_EXECUTION_AS_WALL
                           : (unsigned)kind;
    uint64_t weight = own_weight(self, chunk, kind, record);
    sample.weight = MAX(weight, self->measures.of[measure].period);
    sample.thread = jfr_thread(stacks, record->of[JFR_THREAD]);
    if (!self->writer)
        sample.tag_set = jfr_labels_tag_set(&self->labels, &self->builder, record);

    if (kind == JFR_WALL_CLOCK_SAMPLE) {
        write_batch(self, chunk, record, sample);
    } else if (kind == JFR_LIVE_OBJECT) {
        /* Each list of live objects replaces the one before. */
        if (self->measures.of[measure].event == NO_INDEX)
            self->live_objects.count = 0;
        self->live_event = event_of(self, measure);
        vec_push(&self->live_objects, sample);
    } else {
        write_sample(self, event_of(self, measure), sample);
    }
    if (kind == JFR_MALLOC)
        vec_push(&self->native_heap.calls, (JfrHeapCall){address, sample});
    if (kind == JFR_IN_NEW_TLAB && self->measures.splits_tlab)
        write_sample(self, event_of(self, JFR_IN_NEW_TLAB_ALONE), sample);
    if (kind == JFR_OUTSIDE_TLAB && self->measures.splits_tlab)
        write_sample(self, event_of(self, JFR_OUTSIDE_TLAB_ALONE), sample);
}

void jfr_samples_add_chunk(JfrSamples *samples, JfrChunk *chunk) {
    const JfrSurvey *survey = &samples->survey;
    jfr_survey_chunk(&samples->survey, chunk);
    jfr_measures_plan(&samples->measures, survey);
    g_auto(JfrStacks) stacks = jfr_stacks_make(
        chunk, &samples->builder, survey->pid ? survey->pid : -1, survey->settings.stack_depth);
    JfrEvent event;
    JfrRecord record;
    for (Cursor events = jfr_events(chunk); jfr_next_event(chunk, &events, &event);)
        if (event.kind <= JFR_FREE && jfr_event_read(chunk, &event, &record))
            add_event(samples, &stacks, event.kind, &record);
    jfr_native_heap_end_chunk(&samples->native_heap);
}

void jfr_samples_finish(JfrSamples *samples) {
    JfrNativeHeap *heap = &samples->native_heap;
    jfr_native_heap_settle(heap);
    for (uint32_t i = 0; samples->survey.has_seen[JFR_FREE] && i < heap->calls.count; i++)
        write_sample(samples, event_of(samples, JFR_MALLOC_IN_USE), heap->calls.at[i].sample);
    for (uint32_t i = 0; i < samples->live_objects.count; i++)
        write_sample(samples, samples->live_event, samples->live_objects.at[i]);
    if (samples->writer)
        sample_writer_finish(samples->writer);
    else if (!samples->builder.profile->events.count)
        event_of(samples, JFR_EXECUTION_SAMPLE); /* an idle process's slice still has an event */
    jfr_measures_finish(&samples->measures, samples->builder.profile);
}
