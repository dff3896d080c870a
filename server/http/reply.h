/* Replies. Those that return a bool return true, so that a handler can end with one. */
#pragma once

#include <stdio.h>

#include "server/http/request.h"

#define JSON_TYPE "application/json"
#define OTLP_TYPE "application/x-protobuf"
#define OTLP_PATH "/v1development/profiles"

/* Indented, to be pleasant in a terminal. Takes over `body`. */
bool reply_json(Request *request, unsigned status, json_t *body);

/* Takes over `body`. */
bool reply_text(Request *request, unsigned status, const char *media_type, GString *body);

bool reply_no_content(Request *request);

/* Takes over `fd`. */
bool reply_file(Request *request, int fd, GError **error);

typedef struct {
    bool (*write)(const void *data, FILE *out); /* false breaks the reply off */
    void *data;
    GDestroyNotify free;
} Producer;

/* Sends what the producer writes, as it is written. Takes over the producer. */
bool reply_stream(Request *request, const char *media_type, Producer producer, GError **error);

/* These add to a reply that has been made. */
void reply_header(Request *request, const char *name, const char *value);

/* Marks it as uploaded content, which a browser must never run, and names it for saving. */
void reply_as_download(Request *request, const char *disposition, const char *file_name);

/* Lets browsers keep it for good. */
void reply_as_unchanging(Request *request);

/* In Connect's or OTLP's form if the request is one of theirs. */
void reply_error(Request *request, const GError *error);

/* The same as a whole HTTP message, for writing straight to the socket. `request` may be NULL. */
GString *raw_error_reply(const Request *request, const GError *error, unsigned *status);
