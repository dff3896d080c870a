/* Members of a JSON object that may lack them, as a reply from another release may. */
#pragma once

#include <jansson.h>

/* "" if it is absent or not text. */
static inline const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* 0 if it is absent or not a number. */
static inline double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}
