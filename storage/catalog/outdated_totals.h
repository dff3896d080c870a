/* Computes again, from their stored stacks, the function totals that other family rules gave. */
#pragma once

#include "storage/catalog/decoded.h"

/* Call it before serving. It commits a batch of profiles at a time, so after a kill the next call
 * goes on from there. A profile that it cannot do is logged, and history.h leaves it out. */
void store_update_totals(Store *store);
