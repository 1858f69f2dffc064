/* cmocka, with the headers that must come before it, and a scratch folder. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unlike cmocka's own, it compares doubles and fails on NAN. */
#define assert_near(got, expected, tolerance)                                                      \
    do {                                                                                           \
        double got_value = (got), expected_value = (expected);                                     \
        if (!(fabs(got_value - expected_value) <= (tolerance)))                                    \
            fail_msg("%s is %.12g, not %.12g", #got, got_value, expected_value);                   \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("'%s' lacks '%s'", text, part);                                               \
    } while (0)

/* Unit tests run in an empty folder of their own, so a bare name is a scratch file. */
static inline void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = memory_checked(fopen(path, "wb"));
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

#define PICK(random, array) ((array)[random_below(random, COUNT_OF(array))])
