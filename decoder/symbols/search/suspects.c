#include "decoder/symbols/search/suspects.h"

#include <unistd.h>

enum {
    CRASHES_TO_WITHHOLD = 2
};

static uint32_t index_of(const Suspects *suspects, uint32_t image) {
    uint32_t index = 0;
    while (index < suspects->count && suspects->list[index].image != image)
        index++;
    return index;
}

bool suspects_count_crash(Suspects *suspects, uint32_t image) {
    uint32_t index = index_of(suspects, image);
    if (suspects->everything)
        return false;
    if (index == MAX_SUSPECTS) {
        suspects->everything = true;
        return true;
    }
    suspects->count = MAX(suspects->count, index + 1);
    suspects->list[index].image = image;
    return suspects->list[index].crashes++ < CRASHES_TO_WITHHOLD;
}

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    const SuspectFilter *self = (SuspectFilter *)finder;
    uint32_t index = index_of(self->suspects, request->image);
    uint32_t crashes = index < self->suspects->count ? self->suspects->list[index].crashes : 0;
    /* Search even for a withheld file, so that uploading a new one triggers a refresh. */
    if (!self->next->find(self->next, request, candidate))
        return false;
    if (self->suspects->everything || crashes >= CRASHES_TO_WITHHOLD) {
        close(candidate->fd);
        return false;
    }
    candidate->symbols_only = crashes > 0;
    return true;
}

static void accept(SymbolFinder *finder) {
    finder_accept(((SuspectFilter *)finder)->next);
}

SuspectFilter suspect_filter(SymbolFinder *next, const Suspects *suspects) {
    return (SuspectFilter){{find, accept, next->parsing}, next, suspects};
}
