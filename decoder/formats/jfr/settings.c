#include "decoder/formats/jfr/settings.h"

/* Such as "20 ms" or "20ms". Anything else, such as "everyChunk", gives 0. */
static uint64_t parse_period(Text text) {
    static const struct {
        const char *suffix;
        uint64_t nanoseconds;
    } units[] = {{"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        uint64_t count = 0;
        if (text_drop_suffix(&text, units[i].suffix))
            return text_to_number(text_trim(text), 10, &count) &&
                           count <= INT64_MAX / units[i].nanoseconds
                       ? count * units[i].nanoseconds
                       : 0;
    }
    return 0;
}

static uint64_t *number_named(JfrSettings *settings, JfrKind owner, Text name) {
    const struct {
        JfrKind owner;
        const char *name;
        uint64_t *number;
    } numbers[] = {
        {JFR_EXECUTION_SAMPLE, "interval", &settings->interval},
        {JFR_EXECUTION_SAMPLE, "wall", &settings->wall},
        {JFR_MONITOR_ENTER, "lock", &settings->lock},
        {JFR_NATIVE_LOCK, "nativelock", &settings->native_lock},
        {JFR_IN_NEW_TLAB, "alloc", &settings->alloc},
        {JFR_MALLOC, "nativemem", &settings->native_memory},
        {JFR_OTHER_KIND, "jstackdepth", &settings->stack_depth},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (numbers[i].owner == owner && text_is(name, numbers[i].name))
            return numbers[i].number;
    return NULL;
}

void jfr_settings_apply(JfrSettings *settings, JfrChunk *chunk, const JfrRecord *setting) {
    uint32_t type = jfr_type_with_id(&chunk->metadata, setting->of[JFR_ID].number);
    JfrKind owner = type == NO_INDEX ? JFR_OTHER_KIND : chunk->metadata.types.at[type].kind;
    Text name = jfr_text(chunk, setting->of[JFR_NAME]);
    uint64_t *number = number_named(settings, owner, name);
    if (number) {
        if (!text_to_number(jfr_text(chunk, setting->of[JFR_VALUE]), 10, number) ||
            *number > INT64_MAX)
            *number = 0;
        settings->has_wall |= number == &settings->wall;
    } else if (owner == JFR_EXECUTION_SAMPLE && text_is(name, "period")) {
        /* The JDK takes samples no more often than this, and in whole multiples of it. */
        const uint64_t millisecond = 1000000;
        uint64_t period = parse_period(jfr_text(chunk, setting->of[JFR_VALUE]));
        if (period)
            settings->period = MAX(period - period % millisecond, millisecond);
    } else if (owner == JFR_OTHER_KIND && text_is(name, "event")) {
        Text event = jfr_text(chunk, setting->of[JFR_VALUE]);
        g_snprintf(settings->event, sizeof settings->event, "%.*s", (int)text_size(event),
                   event.at);
    }
}
