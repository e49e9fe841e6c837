/* A strict check of JSON in ASCII, by the grammar of RFC 8259. */
#ifndef TICKWHEEL_TESTS_JSON_H
#define TICKWHEEL_TESTS_JSON_H

#include <stdbool.h>

bool json_is_valid(const char *text);

#endif
