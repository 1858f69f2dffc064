/* The mock machine: MOCK_CARDS cards, the first of which has two MIG instances if MOCK_MIG is 1. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

enum { MOCK_FIRST_INSTANCE = 2, MOCK_DEVICES = 4 };

static char cards[MOCK_DEVICES][48] = {
    "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f", "GPU-10111213-1415-1617-1819-1a1b1c1d1e1f",
    "MIG-20212223-2425-2627-2829-2a2b2c2d2e2f", "MIG-30313233-3435-3637-3839-3a3b3c3d3e3f"};

static inline unsigned setting(const char *name, unsigned usual) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 0) : usual;
}

static inline bool exists(unsigned place) {
    return place < MOCK_FIRST_INSTANCE ? place < setting("MOCK_CARDS", 1) : setting("MOCK_MIG", 0);
}
