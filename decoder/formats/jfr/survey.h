/* What must be known before a chunk's samples can be weighed. Events are not in time order, so it
 * takes a pass of its own. */
#pragma once

#include "decoder/formats/jfr/settings.h"

/* It adds up over the chunks of a file. A zeroed one is empty. */
typedef struct {
    JfrSettings settings;          /* from the latest chunk that had any */
    bool has_seen[JFR_OTHER_KIND]; /* by kind of event */
    int32_t pid;                   /* 0 if unknown */
    char *arguments;               /* the main class and its arguments, or NULL */
    uint64_t lost_samples, lost_bytes;

    Vec(struct FirstAllocation) first_allocations;
    IndexMap threads;             /* by key, to the above */
    uint64_t heaviest_allocation; /* among those that are not their thread's first */
} JfrSurvey;

void jfr_survey_chunk(JfrSurvey *survey, JfrChunk *chunk);
void jfr_survey_clear(JfrSurvey *survey);

/* The bytes that a jdk.ObjectAllocationSample stands for. Many JDK releases put into a thread's
 * first sample all that it allocated before the recording (JDK-8307488, JDK-8362573). So unless the
 * thread started during the recording, that sample weighs no more than the heaviest of the later
 * ones. */
uint64_t jfr_allocation_weight(const JfrSurvey *survey, const JfrRecord *sample);
