#include "tests/unit/support/model.h"

#include "decoder/model/events.h"

static uint32_t module_at(Profile *profile, const char *path) {
    Module module = {.path = profile_name(profile, path)};
    for (uint32_t i = 0; i < profile->modules.count; i++)
        if (profile->modules.at[i].path == module.path)
            return i;
    return vec_push(&profile->modules, module);
}

static uint32_t location_of(Profile *profile, const char *frame) {
    g_auto(GStrv) parts = g_strsplit(frame, "@", 2);
    Function function = {.name = profile_name(profile, parts[0]),
                         .module = module_at(profile, parts[1] ? parts[1] : "/bin/app")};
    return profile_named_location(profile,
                                  (Frame){.function = profile_function(profile, function)});
}

static void add_line(Profile *profile, const char *line) {
    g_auto(GStrv) halves = g_strsplit(line, " ", 2);
    g_auto(GStrv) frames = g_strsplit(halves[0], ";", -1);
    Thread thread = {.pid = 1, .tid = 1, .comm = profile_name(profile, frames[0])};
    Tally tally = {.thread = profile_thread(profile, thread),
                   .samples = 1,
                   .weight = g_ascii_strtoull(halves[1], NULL, 10)};
    for (char **frame = frames + 1; *frame; frame++)
        tally.stack = profile_stack(profile, tally.stack, location_of(profile, *frame));
    profile_tally(profile, tally);
}

Profile *profile_of(const char *event, const char *lines) {
    Profile *profile = profile_new();
    vec_push(&profile->events, (Event){.recorded_name = profile_name(profile, event)});
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
    for (char **line = split; *line && **line; line++)
        add_line(profile, *line);
    events_finish(profile);
    return profile;
}
