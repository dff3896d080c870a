#include "storage/catalog/row_limits.h"

#include <inttypes.h>

#include "decoder/base/error.h"

enum {
    MAX_NAMED_ROWS = 1000000,        /* functions, threads and modules */
    MAX_WARNINGS_AND_LABELS = 10000, /* every list of profiles shows them */
    MAX_TEXT_MIB = 128,
};

static uint64_t text_size(const Profile *profile) {
    const Names *names = &profile->names;
    uint64_t size = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        size += names_size(names, profile->functions.at[i].name);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        size += names_size(names, profile->threads.at[i].comm);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const Module *row = &profile->modules.at[i];
        size += names_size(names, row->path) + names_size(names, row->build_id) +
                names_size(names, row->symbols);
    }
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *row = &profile->warnings.at[i];
        size += names_size(names, row->code) + names_size(names, row->message) +
                names_size(names, row->fix);
    }
    for (uint32_t i = 0; i < profile->labels.count; i++)
        size += names_size(names, profile->labels.at[i].key) +
                names_size(names, profile->labels.at[i].value);
    return size;
}

bool check_row_limits(const Profile *profile, GError **error) {
    uint32_t modules = profile->modules.count - 1; /* the first is NO_MODULE */
    if ((uint64_t)profile->functions.count + profile->threads.count + modules > MAX_NAMED_ROWS)
        return fail(error, ERROR_TOO_LARGE,
                    "the profile has %u functions, %u threads and %u modules, and the limit is %d "
                    "together; record fewer processes or a shorter time",
                    profile->functions.count, profile->threads.count, modules, MAX_NAMED_ROWS);
    if ((uint64_t)profile->warnings.count + profile->labels.count > MAX_WARNINGS_AND_LABELS)
        return fail(error, ERROR_TOO_LARGE,
                    "the profile has %u warnings and %u labels, and the limit is %d together",
                    profile->warnings.count, profile->labels.count, MAX_WARNINGS_AND_LABELS);
    uint64_t size = text_size(profile);
    return size <= (uint64_t)MAX_TEXT_MIB << 20 ||
           fail(error, ERROR_TOO_LARGE,
                "the names of the profile's functions, threads and modules take %" PRIu64
                " bytes, and the limit is %d MiB; record fewer processes or a shorter time",
                size, MAX_TEXT_MIB);
}

bool refuse_function_totals(const Profile *profile, GError **error) {
    return fail(error, ERROR_TOO_LARGE,
                "the profile's %u events and %u functions make more than %d pairs of an event and "
                "a function, which is the limit; send fewer events at a time",
                profile->events.count, profile->functions.count, MAX_FUNCTION_TOTALS);
}
