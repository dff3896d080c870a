/* Records a run of a shell command with the options that `record` would choose, and decodes it. */
#pragma once

#include "decoder/model/profile.h"
#include "server/cli/diff/arguments.h"
#include "server/cli/record/launch.h"
#include "server/cli/record/output.h"

typedef struct {
    const DiffArguments *arguments;
    char **perf_options;
    Launch launch;
    unsigned kernel_limit; /* of the frequency */
    Output output;         /* only its folder is used */
    bool keeps_files;      /* once it is cleared */
} Recorder;

/* From here on SIGINT, SIGTERM and SIGHUP make recorder_run fail. A second one ends the process. */
bool recorder_init(Recorder *recorder, const DiffArguments *arguments, GError **error);

/* Removes the recordings, and then ends the process if one of those signals came. */
void recorder_clear(Recorder *recorder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

/* The file of a side's run, counted from 0. The caller frees it. */
char *recorder_path(const Recorder *recorder, SideIndex side, unsigned run);

/* Shell text for all of a side's files. The caller frees it. */
char *recorder_pattern(const Recorder *recorder, SideIndex side);

/* Replaces that run's file, which stays only if it is to be uploaded. If the command fails so does
 * this, after showing the end of its output. A run without samples is ERROR_NO_SAMPLES. */
Profile *recorder_run(const Recorder *recorder, SideIndex side, unsigned run, unsigned frequency,
                      GError **error);
