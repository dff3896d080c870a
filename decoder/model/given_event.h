/* The event and unit that a user gives for input that names neither, such as folded stacks. */
#pragma once

#include "decoder/model/profile.h"

/* A plain value, so that it can be sent to a worker. A zeroed one means that none was given. */
typedef struct {
    char name[65], unit[33];
} GivenEvent;

/* Checks the user's texts, either of which may be NULL, and derives each from the other. Fails with
 * ERROR_BAD_PARAMETER, in a message that calls them `event_option` and `unit_option`. */
bool given_event_parse(const char *name, const char *unit, const char *event_option,
                       const char *unit_option, GivenEvent *given, GError **error);

/* The recorded name for an event of this name. It is the same, except that "off-cpu" would mean
 * waits that were derived from context switches. */
const char *given_event_recorded_name(const char *name);

/* How many samples a record with this value stands for: 4,096 bytes are not 4,096 samples. */
static inline uint64_t given_event_samples(const GivenEvent *given, uint64_t value) {
    return *given->unit && !g_str_equal(given->unit, "count") ? MIN(value, 1) : value;
}

/* Fails because input in this format names its own events. */
bool given_event_refuse(const char *format, GError **error);

/* Fails if an event was given and is not the profile's only one. */
bool given_event_check(const GivenEvent *given, const Profile *profile, GError **error);
