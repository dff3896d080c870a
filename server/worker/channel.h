/* Messages between the server and a worker, over a socket pair. After the first two, the worker
 * sends and the server answers the messages that ask for something.
 *
 *     server: WORK + the input    worker: NEED_INPUT      server: INPUT
 *             PARSING + memory            FIND                    FOUND, + a file if there is one
 *                                         NEED_SCRATCH            SCRATCH + a file
 *                                         NEED_SPACE              SPACE
 *                                         NEED_SECTION_SCRATCH    SCRATCH, + a file if one fits
 *                                         FILE                    KEPT, + its copy if there is one
 *                                         SUPPLEMENT + a file
 *                                         NEED_INDEX + a file     INDEX, + a file if there is one
 *                                         ACCEPT, ACCEPT_MEMBER + a file, CHUNK
 *                                         PROFILE, perhaps OUTLINE, TOTALS
 *                                         FIRST_VIEW, ONLY_FILES or FAILURE, which end it
 *
 * The result is complete with TOTALS, even if the worker then dies.
 * A WORK_NAME ends with PROFILE or FAILURE, and a WORK_LIST with LISTING or FAILURE.
 * A WORK_INDEX is followed by SUPPLEMENT and SCRATCH instead. It may send NEED_SECTION_SCRATCH, and
 * ends with INDEX or FAILURE.
 * A WORK_PUSH is followed by PARSING and PUSH. It sends a SLICE for each profile, and ends with
 * PUSHED or FAILURE.
 * A WORK_CUT is followed by PARSING. It sends a PART for each event, and ends with PUSHED or
 * FAILURE. A WORK_COMPARE has no input; the worker answers every two COMPARE with a DIFFERENCE.
 *
 * Before all that, the server sends FORK to the fork server, and reads FORKED from the new channel.
 */
#pragma once

#include "decoder/model/given_event.h"
#include "decoder/symbols/search/sent_file.h"
#include "decoder/symbols/search/suspects.h"
#include "server/worker/time_limit.h"

typedef enum {
    MESSAGE_WORK,          /* Work */
    MESSAGE_PARSING,       /* nothing; the file is for SymbolFinder.parsing */
    MESSAGE_NEED_INPUT,    /* InputNeed */
    MESSAGE_INPUT,         /* InputGrant */
    MESSAGE_FIND,          /* Search */
    MESSAGE_FOUND,         /* Candidate */
    MESSAGE_ACCEPT,        /* it uses the file found last; in a WORK_CUT, its BuildId */
    MESSAGE_NEED_SCRATCH,  /* nothing */
    MESSAGE_SCRATCH,       /* nothing */
    MESSAGE_FILE,          /* SentFile, of the scratch file given last */
    MESSAGE_CHUNK,         /* a packed chunk */
    MESSAGE_PROFILE,       /* a packed profile */
    MESSAGE_ONLY_FILES,    /* nothing */
    MESSAGE_FAILURE,       /* an ErrorCode in one byte, then its text */
    MESSAGE_SUPPLEMENT,    /* nothing; the dwz file, if any, of the file to be indexed */
    MESSAGE_NEED_INDEX,    /* nothing */
    MESSAGE_INDEX,         /* nothing */
    MESSAGE_OUTLINE,       /* a packed outline */
    MESSAGE_TOTALS,        /* an array of FunctionTotal */
    MESSAGE_FIRST_VIEW,    /* a packed flame graph, or nothing */
    MESSAGE_NEED_SPACE,    /* a uint64_t: the bytes that it is about to write to a scratch file */
    MESSAGE_SPACE,         /* nothing */
    MESSAGE_KEPT,          /* nothing */
    MESSAGE_COMPARE,       /* nothing; one of the two files */
    MESSAGE_DIFFERENCE,    /* text; empty if they agree */
    MESSAGE_PUSH,          /* Envelope.request, as JSON */
    MESSAGE_SLICE,         /* see slice_message.h */
    MESSAGE_PUSHED,        /* nothing */
    MESSAGE_FORK,          /* nothing; the worker's end of its channel */
    MESSAGE_FORKED,        /* Forked */
    MESSAGE_PART,          /* see slice_parts.h */
    MESSAGE_LISTING,       /* a packed listing */
    MESSAGE_ACCEPT_MEMBER, /* nothing; the file from its archive that it uses for the last FIND */
    MESSAGE_NEED_SECTION_SCRATCH, /* a uint64_t: the size of a debug section once inflated */
} MessageType;

typedef enum {
    WORK_UPLOAD,  /* a profile, symbol files, or both */
    WORK_REFRESH, /* the profile alone: the files that came with it are stored already */
    WORK_FILE,    /* one file, whatever it holds */
    WORK_INDEX,   /* a file's DWARF, to be indexed into a scratch file */
    WORK_COMPARE, /* pairs of ELF files with one build-id */
    WORK_PUSH,    /* slices of series */
    WORK_NAME,    /* addresses of one build: see decoder/push/bare_addresses.h */
    WORK_CUT,     /* a slice that the agent has cut from perf's output */
    WORK_LIST,    /* instructions of one build: see decoder/disassembly/disassemble.h */
} WorkKind;

typedef struct {
    int64_t start, length; /* Unix nanoseconds */
    uint32_t names_all;    /* a flag: no frame stays an address */
} CutSlice;

typedef struct {
    uint64_t max_expanded, max_memory;
    uint32_t kind; /* WorkKind */
    Suspects suspects;
    char format[32]; /* empty to recognise it */
    GivenEvent event;
    uint64_t
        whole_input; /* the input's size, if it is all there and none need be asked for; or 0 */
    CutSlice slice;  /* only for WORK_CUT */
} Work;

typedef struct {
    int32_t pid;
    int32_t failure; /* an errno, or 0 */
} Forked;

typedef struct {
    uint64_t offset, samples_read;
} InputNeed;

/* The worker may read below `limit`. A limit at or below the offset it needs is the end. */
typedef struct {
    uint64_t limit;
    uint64_t broke; /* not 0 if this is the end, and a broken connection caused it */
} InputGrant;

typedef struct {
    SymbolRequest request;
    uint32_t next;
} Search;

/* Whether what a worker has sent may be read. */
bool sent_file_is_well_formed(const SentFile *sent);
bool request_is_well_formed(const SymbolRequest *request);

typedef struct {
    uint32_t type;
    GBytes *body;
    int fd; /* -1 if none came with it */
} Message;

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)
#define NO_MESSAGE ((Message){.fd = -1})

/* Copies the body out if it has exactly this size. */
bool message_body_as(const Message *message, void *out, size_t size);

/* Sets `error` from a MESSAGE_FAILURE, unless that is malformed. */
void message_take_failure(const Message *message, GError **error);

#define NO_TIME_LIMIT ((TimeLimit *)NULL)

/* Both are false if the peer is gone, and with errno ETIMEDOUT at the limit. `fd` may be -1. */
bool channel_send(int socket, MessageType type, const void *body, size_t size, int fd,
                  TimeLimit *limit);
bool channel_receive(int socket, Message *message, TimeLimit *limit);

/* The same for a body that may be larger than any struct above. */
bool channel_receive_large(int socket, Message *message, uint64_t max_size, TimeLimit *limit);
