/* Gives a profile the files that it lacks. Failures are printed as they happen, and do not
 * stop the other files unless the server is out of reach. */
#pragma once

#include "decoder/model/profile.h"
#include "server/cli/push/input.h"
#include "server/cli/push/used_files.h"
#include "server/client/client.h"

typedef struct {
    Client *client;
    const char *route;    /* the profile's, such as /api/v1/profiles/ID; NULL before its upload */
    const json_t *stored; /* its description on the server */
    const Profile *local; /* the same recording, decoded here */
    GPtrArray *left_out;  /* before the upload: gains the paths of files that cannot be sent */

    bool failed, aborted;
    bool holds_refresh;
    bool store_refused; /* some file contradicts a stored one */
} Supply;

/* `files` are the UsedFiles of the local decode. Those with a build-id go to the symbol store in
 * one archive; the others are attached. */
void supply_symbols(Supply *supply, const GPtrArray *files);

/* The same before the upload, when only files that the recording identifies can be of use. Notes of
 * replaced programs are added to `input`. */
void supply_symbols_ahead(Supply *supply, const GPtrArray *files, PushInput *input);

/* Warns of those of the paths left out that the server had no file of its own for. */
void supply_warn_of_left_out(const GPtrArray *paths, const json_t *stored);

/* Attaches the source files under `folder` that the frames name. */
void supply_sources(Supply *supply, const char *folder);

/* Lets the server refresh the profile, once for all that was sent. */
void supply_end(Supply *supply);
