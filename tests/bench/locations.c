/* Prints every sampled address of a recording with its frames, for agreement.js. Each line has the
 * module, the file offset, and then a name and a FILE:LINE for each frame, between tabs. */
#include <inttypes.h>
#include <stdio.h>

#include "server/cli/common/decode_path.h"
#include "server/host/local_files.h"

static void print_location(const Profile *profile, const Location *location) {
    printf("%s\t%" PRIu64, profile_text(profile, profile->modules.at[location->module].path),
           location->address);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const Frame *frame = &profile->frames.at[location->first_frame + i];
        printf("\t%s\t%s:%u", profile_text(profile, profile->functions.at[frame->function].name),
               profile_text(profile, frame->file), frame->line);
    }
    putchar('\n');
}

int main(int count, char **arguments) {
    if (count < 2) {
        fputs("Usage: locations RECORDING [SYMBOL-FOLDER...]\n", stderr);
        return 2;
    }
    LocalFiles files = local_files(arguments + 2, true);
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile =
        decode_path(arguments[1], &(DecodeOptions){.finder = &files.finder}, &error);
    if (!profile) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    for (uint32_t i = 0; i < profile->locations.count; i++)
        print_location(profile, &profile->locations.at[i]);
    return 0;
}
