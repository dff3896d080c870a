/* Series store native frames that have no name as a build-id and an address, and a query has a
 * worker name them. This is what that worker is sent, and what it does. */
#pragma once

#include "decoder/formats/common/reader.h"

/* A module's file and how it was mapped. It holds no pointers and its unused bytes are zero, so it
 * can be sent and hashed as raw bytes. */
typedef struct {
    char path[PATH_MAX];
    BuildId build_id;
    bool has_elf_addresses, id_is_listed; /* as in Module */
    uint64_t start, offset, size;
} MappedBuild;

/* Whether a file that comes later could name the module's addresses. */
bool module_can_be_named(const Profile *profile, const Module *module);

/* For such a module. Processes that differ only in where they loaded it give the same result. */
void mapped_build_init(MappedBuild *build, const Profile *profile, const Module *module);

/* A location's address and whether it is a return address, as one number. */
typedef uint64_t BareAddress;

/* 0 if the location has a name or no address. */
BareAddress location_bare_address(const Profile *profile, const Location *location);

enum {
    NAMED_MODULE = 1
};

/* `input` is a MappedBuild and then distinct addresses. The result has a location for each, in that
 * order, in NAMED_MODULE. That module's `symbols` is set if a file named an address, or has a full
 * symbol table. */
Profile *bare_addresses_name(Source *input, const DecodeOptions *given, GError **error);
