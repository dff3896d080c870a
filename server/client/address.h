/* A server's address, as the user gives it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *base;  /* to put before a path: no slash at its end */
    char *shown; /* the same without a password */
    bool is_loopback;
} Address;

/* Takes http and https URLs, with or without a path under which a proxy serves the server. */
bool address_parse(const char *url, Address *address, GError **error);
void address_clear(Address *address);
