/* Turns the events of a file's chunks into a profile's samples. */
#pragma once

#include "decoder/formats/common/builder.h"
#include "decoder/formats/common/reader.h"
#include "decoder/formats/jfr/labels.h"
#include "decoder/formats/jfr/measures.h"
#include "decoder/formats/jfr/native_heap.h"

typedef struct {
    Builder builder;
    SampleWriter *writer; /* NULL for a slice, which has tags and no single samples */
    JfrLabels labels;
    JfrSurvey survey;
    JfrMeasures measures;
    JfrNativeHeap native_heap;
    Vec(JfrSample) live_objects; /* of the latest chunk that lists any */
    uint32_t live_event;
    uint64_t stackless_allocations, allocations;
    bool has_too_many_events;
} JfrSamples;

JfrSamples jfr_samples_make(Profile *profile, const DecodeOptions *options);
void jfr_samples_clear(JfrSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JfrSamples, jfr_samples_clear)

/* Of a partial chunk, it adds the samples whose stacks are whole. */
void jfr_samples_add_chunk(JfrSamples *samples, JfrChunk *chunk);

/* Adds what is in use at the end, and gives the profile its tallies and its events' names. */
void jfr_samples_finish(JfrSamples *samples);
