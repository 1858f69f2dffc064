/* The options that choose codecs. A variant starts its table with STORAGE_OPTIONS. */
#pragma once

#include "catalog.h"

enum { OPTION_STORAGE, OPTION_ACTIVATION_STORAGE, OPTION_STORAGE_LIMIT, STORAGE_OPTION_COUNT };

#define STORAGE_CHOICE(name) "," #name
#define STORAGE_CHOICES "none,auto" ALL_CODECS(STORAGE_CHOICE)

#define STORAGE_SIZE_OPTIONS "storage_limit"
#define STORAGE_OPTION(name, values, usual, help)                                                  \
    { sizeof(struct mlpbench_option), name, values, usual, help }
#define STORAGE_OPTIONS                                                                            \
    STORAGE_OPTION("storage", STORAGE_CHOICES, "none", "the training set's codec"),                \
        STORAGE_OPTION("activation_storage", STORAGE_CHOICES, "none",                              \
                       "the codec of the hidden layer, between the two passes"),                   \
        STORAGE_OPTION("storage_limit", NULL, "none", "the most memory for each of those, as 64M")
