/* Storage reports damage, repairs and files that it sets aside as GLib messages. */
#pragma once

#include <glib.h>

#define STORE_LOG_DOMAIN "storage"

#define store_log(...) g_log(STORE_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, __VA_ARGS__)
