/* The options of `stackyard diff`. */
#pragma once

#include "server/cli/diff/plan.h"
#include "server/cli/push/options.h"
#include "server/export/measure.h"

/* The labels that each recorded run gets. */
#define COMPARISON_LABEL "comparison"
#define SIDE_LABEL "side"

typedef struct {
    char **matches; /* of stored runs */
    char *from, *to;
    char **tags;   /* of their samples; the candidate's hold for a baseline that has none */
    char *command; /* or else what to record */
    char **labels;
} SideArguments;

typedef struct {
    SideArguments sides[SIDE_COUNT];
    char *source, *event, *measure;
    bool has_threshold;
    double percent; /* of --fail-over, or else what the recording is planned for */
    Measure parsed_measure;
    gboolean fail_undecided;

    PushOptions push;
    gboolean no_upload;
    char *runtime;
    unsigned runs, frequency; /* 0 to choose */
    uint64_t max_seconds;
} DiffArguments;

/* Fills zeroed options. False after a usage error. */
bool diff_arguments_parse(DiffArguments *arguments, char **words);
void diff_arguments_clear(DiffArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffArguments, diff_arguments_clear)

/* --label and then the side's own, as K=V. The caller frees them. */
char **diff_arguments_labels(const DiffArguments *arguments, SideIndex side);

/* The same as an object of strings, without upload options such as _name. */
json_t *diff_arguments_label_object(const DiffArguments *arguments, SideIndex side);

/* Adds the measure and the threshold to a request for a comparison. */
void diff_arguments_add_options(const DiffArguments *arguments, GString *target);
