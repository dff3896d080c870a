#include "decoder/symbols/search/suspects.h"

#include <unistd.h>

enum {
    STRIKES_TO_WITHHOLD = 2
};

static uint32_t place_of(const Suspects *suspects, uint32_t image) {
    uint32_t place = 0;
    while (place < suspects->count && suspects->list[place].image != image)
        place++;
    return place;
}

bool suspects_strike(Suspects *suspects, uint32_t image) {
    uint32_t place = place_of(suspects, image);
    if (suspects->everything)
        return false;
    if (place == MAX_SUSPECTS) {
        suspects->everything = true;
        return true;
    }
    suspects->count = MAX(suspects->count, place + 1);
    suspects->list[place].image = image;
    return suspects->list[place].strikes++ < STRIKES_TO_WITHHOLD;
}

static bool find(SymbolFinder *finder, const SymbolRequest *request, Candidate *candidate) {
    const WaryFinder *self = (WaryFinder *)finder;
    uint32_t place = place_of(self->suspects, request->image);
    uint32_t strikes = place < self->suspects->count ? self->suspects->list[place].strikes : 0;
    /* Even for a withheld file the search is made, so that a new file starts a refresh. */
    if (!self->next->find(self->next, request, candidate))
        return false;
    if (self->suspects->everything || strikes >= STRIKES_TO_WITHHOLD) {
        close(candidate->fd);
        return false;
    }
    candidate->symbols_only = strikes > 0;
    return true;
}

static void accept(SymbolFinder *finder) {
    finder_accept(((WaryFinder *)finder)->next);
}

WaryFinder wary_finder(SymbolFinder *next, const Suspects *suspects) {
    return (WaryFinder){{find, accept, next->parsing}, next, suspects};
}
