#pragma once

#include "base/error.h"
#include "base/json.h"

/* A new array of the cards' UUIDs, for "all" or for a list of numbers and UUIDs. */
json_t *devices_find(const char *list, struct error *error);
