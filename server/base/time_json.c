#include "server/base/time_json.h"

#include <time.h>

json_t *time_to_json(int64_t unix_seconds) {
    struct tm utc;
    if (!gmtime_r(&(time_t){unix_seconds}, &utc) || utc.tm_year < -1900 ||
        utc.tm_year > 9999 - 1900)
        return json_null();
    return json_sprintf("%04d-%02d-%02dT%02d:%02d:%02dZ", utc.tm_year + 1900, utc.tm_mon + 1,
                        utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
}
