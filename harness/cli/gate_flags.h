/* What `compare`, `nightly` and `history` share: a threshold, and the formats of findings. */
#pragma once

#include "cli/command.h"
#include "report/formats/findings_writer.h"

#define GATE_FLAGS                                                                                 \
    {"--threshold", NULL, "PERCENT", "the change that counts; 5 if left out"},                     \
        {"--strict", NULL, NULL, "fail on what is inconclusive too"},                              \
        {"--format", NULL, "FORMAT", "text, json, markdown or junit"}, {                           \
        "--json", NULL, NULL, "the same as --format json"                                          \
    }

struct gate {
    double threshold;
    bool strict;
    void (*write)(const struct findings *findings, const char *title, bool brief, FILE *file);
};

/* Leaves *threshold, a share, as it is if --threshold was not given. */
bool gate_flags_read_threshold(const struct arguments *arguments, double *threshold,
                               struct error *error);

/* From GATE_FLAGS. */
bool gate_flags_read(const struct arguments *arguments, struct gate *gate, struct error *error);
