/* A profile's events in the Trace Event Format, which Perfetto opens. */
#pragma once

#include "base/error.h"
#include "worker/profile_log.h"

/* The log's counts and indexes must be in range, and its names valid UTF-8. */
bool timeline_write(const struct profile_log *log, const char *path, struct error *error);
