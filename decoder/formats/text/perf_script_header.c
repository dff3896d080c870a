#include "decoder/formats/text/perf_script_header.h"

#include "decoder/model/secrets.h"

void perf_script_take_comment(Builder *builder, Text line) {
    static const struct {
        const char *prefix, *label;
    } facts[] = {{"# hostname : ", "host"}, {"# os release : ", "kernel"}, {"# arch : ", "arch"}};
    Profile *profile = builder->profile;
    if (text_drop_prefix(&line, "# cmdline : ")) {
        line = text_trim(line);
        g_autofree char *given = text_clean(line.at, text_size(line));
        g_autofree char *masked = mask_secrets(given);
        profile->command = profile_name(profile, masked);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (text_drop_prefix(&line, facts[i].prefix) &&
            profile->labels.count < G_N_ELEMENTS(facts)) {
            g_autofree char *value = g_strndup(line.at, text_size(line));
            profile_add_label(profile, facts[i].label, g_strstrip(value));
        }
    }
}
