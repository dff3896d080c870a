/* The two t-tests. Each gives a Change that is still to be decided at some level. */
#pragma once

#include "server/stats/change.h"
#include "server/stats/moments.h"

/* What the functions lend to each other. */
typedef struct {
    Noise both;
    /* A side with fewer runs has a fit of its own, or the other side would speak for it. */
    Noise shorter;
    double base_per_sample, per_sample; /* of all functions, for one that a side lacks */
} Prior;

Prior prior_fit(const Moments *adjusted, uint32_t columns, double quantum);
void prior_clear(Prior *prior);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prior, prior_clear)

/* For a function or a caller. `adjusted` has the size factors divided out, and `extra` is the
 * relative variance that they added beyond what the prior knows. */
Change moderated_test(const Prior *prior, const Moments *raw, const Moments *adjusted,
                      double extra);

/* For what has no peers to borrow from, such as the total. */
Change plain_test(const Moments *moments, double quantum);
