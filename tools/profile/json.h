/* Helpers for the writers of JSON. A failed allocation exits. */
#ifndef TUTTI_PROFILE_JSON_H
#define TUTTI_PROFILE_JSON_H

#include "profile/profile.h"

#include <jansson.h>

/* Increment when a key is removed or changes its meaning. docs/command.md lists the keys. */
constexpr int FORMAT_VERSION = 2;

constexpr size_t REAL_FORMAT = JSON_REAL_PRECISION(15);

/* Returns null for nullptr. */
json_t *encode_string(const char *bytes);
/* These take over the reference to `value`. */
void set_member(json_t *object, const char *key, json_t *value);
void append_element(json_t *array, json_t *value);
void write_value(json_t *value, size_t flags, const char *suffix, FILE *stream);

/* Returns the keys that describe the whole run. */
json_t *encode_run(const struct profile *profile);
json_t *encode_profile(const struct profile *profile);

#endif
