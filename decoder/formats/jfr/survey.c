#include "decoder/formats/jfr/survey.h"

/* A thread's earliest jdk.ObjectAllocationSample. */
typedef struct FirstAllocation {
    uint64_t ticks, weight;
    bool is_new_thread;
} FirstAllocation;

static FirstAllocation *first_allocation(JfrSurvey *survey, const JfrRecord *event) {
    uint32_t fresh = survey->first_allocations.count;
    uint32_t index = index_map_intern(&survey->threads, event->of[JFR_THREAD].number, 0, fresh);
    if (index == fresh)
        vec_push(&survey->first_allocations, (FirstAllocation){.ticks = UINT64_MAX});
    return &survey->first_allocations.at[index];
}

static void note_allocation(JfrSurvey *survey, const JfrRecord *sample) {
    FirstAllocation *first = first_allocation(survey, sample);
    uint64_t ticks = sample->of[JFR_START_TIME].number, weight = sample->of[JFR_SIZE].number;
    uint64_t later = ticks < first->ticks ? first->weight : weight;
    survey->heaviest_allocation = MAX(survey->heaviest_allocation, later);
    if (ticks < first->ticks)
        *first = (FirstAllocation){ticks, weight, first->is_new_thread};
}

uint64_t jfr_allocation_weight(const JfrSurvey *survey, const JfrRecord *sample) {
    uint64_t weight = sample->of[JFR_SIZE].number;
    if (weight <= survey->heaviest_allocation || !survey->heaviest_allocation)
        return weight;
    uint32_t index = index_map_find(&survey->threads, sample->of[JFR_THREAD].number, 0);
    return survey->first_allocations.at[index].is_new_thread ? weight : survey->heaviest_allocation;
}

static void note_process(JfrSurvey *survey, JfrChunk *chunk, const JfrRecord *information) {
    uint64_t pid = information->of[JFR_ID].number;
    survey->pid = pid <= INT32_MAX ? (int32_t)pid : 0;
    Text arguments = jfr_text(chunk, information->of[JFR_ARGUMENTS]);
    if (!survey->arguments && text_size(arguments))
        survey->arguments = g_strndup(arguments.at, text_size(arguments));
}

void jfr_survey_chunk(JfrSurvey *survey, JfrChunk *chunk) {
    bool has_settings = false;
    JfrEvent event;
    JfrRecord record;
    for (Cursor events = jfr_events(chunk); jfr_next_event(chunk, &events, &event);) {
        survey->has_seen[event.kind] = true;
        if ((event.kind <= JFR_FREE && event.kind != JFR_ALLOCATION_SAMPLE) ||
            !jfr_event_read(chunk, &event, &record))
            continue;
        switch (event.kind) {
        case JFR_ALLOCATION_SAMPLE:
            note_allocation(survey, &record);
            break;
        case JFR_THREAD_START:
            /* The main thread has no parent, and its start is written after the JVM's own work. */
            first_allocation(survey, &record)->is_new_thread = record.of[JFR_PARENT_THREAD].number;
            break;
        case JFR_ACTIVE_SETTING:
            if (!has_settings)
                survey->settings = (JfrSettings){0};
            has_settings = true;
            jfr_settings_apply(&survey->settings, chunk, &record);
            break;
        case JFR_JVM_INFORMATION:
            note_process(survey, chunk, &record);
            break;
        case JFR_SAMPLES_LOST:
            survey->lost_samples += (uint32_t)record.of[JFR_SAMPLES].number;
            break;
        case JFR_DATA_LOSS:
            survey->lost_bytes += record.of[JFR_SIZE].number;
            break;
        default:
            break;
        }
    }
}

void jfr_survey_clear(JfrSurvey *survey) {
    g_free(survey->arguments);
    vec_clear(&survey->first_allocations);
    index_map_clear(&survey->threads);
}
