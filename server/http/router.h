#pragma once

#include "server/http/request.h"

/* In a pattern "*" stands for one path segment, and a final "**" for the rest of the path. GET
 * routes answer HEAD too. A table ends with a zeroed row. */
typedef struct {
    const char *method, *pattern;
    Role role; /* that a caller needs */
    Handler *handle;
    bool takes_symbols; /* so the role `push` is admitted too, to send only those */
} Route;

/* The first row that matches, or NULL. */
const Route *route_match(const Route *routes, const char *method, const char *path);

/* The first row that matches, with the request's `argument` set. If there is none, NULL and a 404
 * or a 405, in which case `allowed` gets the methods that the path does have. */
const Route *route_find(const Route *routes, Request *request, GString *allowed, GError **error);
