#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *host; /* without brackets */
    int port;
} ListenAddress;

/* "HOST:PORT", with an IPv6 address in brackets. The caller frees `host`. */
bool listen_address_parse(const char *text, ListenAddress *address);

/* A listening socket, or -1. A port of 0 is replaced by the one that was picked. */
int listener_open(ListenAddress *address, GError **error);
