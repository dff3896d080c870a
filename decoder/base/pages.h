/* Large tables are read at random, and with small pages each such read also misses the TLB. */
#pragma once

#include <glib.h>

/* Asks for huge pages behind a block from malloc, if it is large, and gives the block back. It
 * takes effect on the parts that have not been written yet. `block` may be NULL. */
void *with_huge_pages(void *block, size_t size);

/* g_new0 for a table that may be large. */
#define table_new(Type, count)                                                                     \
    ((Type *)with_huge_pages(g_new0(Type, (count)), (count) * sizeof(Type)))
