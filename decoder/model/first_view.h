/* The stored `flame` reply that a large profile's link opens on. */
#pragma once

#include <glib.h>

/* `layout` is the version of the reply's JSON. */
GBytes *first_view_pack(unsigned layout, const char *json, size_t size);

/* NULL if it is damaged or has another layout. */
GString *first_view_unpack(GBytes *packed, unsigned layout);
