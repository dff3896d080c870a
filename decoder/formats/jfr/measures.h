/* Which of a profile's events each kind of JFR event adds to, and in what unit. */
#pragma once

#include "decoder/formats/jfr/survey.h"
#include "decoder/model/profile.h"

/* Each kind of sample has the measure of its own number. These are the others. */
enum {
    JFR_EXECUTION_AS_WALL = JFR_SAMPLE_KIND_COUNT,
    JFR_IN_NEW_TLAB_ALONE,
    JFR_OUTSIDE_TLAB_ALONE,
    JFR_MALLOC_IN_USE,
    JFR_MEASURE_COUNT,
};

typedef struct {
    JfrKind kind;
    const char *name, *unit;
    uint64_t period; /* the weight between two samples, and so the least weight of one; or 0 */
    uint32_t event;  /* NO_INDEX until it is first used in the chunk */
} JfrMeasure;

/* A zeroed one is empty. */
typedef struct {
    JfrMeasure of[JFR_MEASURE_COUNT];
    bool splits_tlab; /* the two kinds of TLAB event are also kept apart */
    bool has_tlab;
    char counter_name[sizeof((JfrSettings){0}.event) + sizeof "_samples"];
    IndexMap events;     /* by name and unit */
    Vec(uint32_t) kinds; /* by event: a bit for each kind that has added to it */
} JfrMeasures;

/* Call it for each chunk, after its survey. */
void jfr_measures_plan(JfrMeasures *measures, const JfrSurvey *survey);

/* Finds or adds the measure's event. NO_INDEX if there are too many. */
uint32_t jfr_measure_event(JfrMeasures *measures, unsigned measure, Profile *profile);

/* Gives the events their recorded names, and picks the default one. */
void jfr_measures_finish(const JfrMeasures *measures, Profile *profile);
void jfr_measures_clear(JfrMeasures *measures);
