/* Copies frames from the result of bare_addresses_name to one module of a dictionary. The copies
 * may repeat rows that it has, which merging then joins. */
#pragma once

#include "decoder/model/profile.h"

typedef struct {
    Profile *to;
    uint32_t module;
    const Profile *from;
    uint32_t *names, *functions; /* the copy's index plus one, or 0 */
} FrameCopier;

/* It copies the checksums of the source files at once, and where the names came from. */
FrameCopier frame_copier_make(Profile *to, uint32_t module, const Profile *from);

/* Replaces the frames of `to`. */
void frame_copier_copy(FrameCopier *self, const Location *from, Location *to);

/* Does nothing to a zeroed one. */
void frame_copier_clear(FrameCopier *self);
