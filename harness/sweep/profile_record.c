#include "sweep/profile_record.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/result.h"
#include "sweep/sample_record.h"
#include "sweep/timeline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[PROFILE_KINDS] = {"ranges", "kernels", "api_calls", "copies"};

/* A plugin can scribble on the log, so nothing in it is trusted to be in range. */
static void make_sound(struct profile_section *section) {
    if (section->tally_count > COUNT_OF(section->tallies))
        section->tally_count = 0;
    for (size_t i = 0; i < section->tally_count; i++) {
        PROCESS_TEXT(section->tallies[i].name);
        section->tallies[i].phase %= PROFILE_PHASES;
    }
    uint32_t count = 0;
    while (count < section->event_count && count < PROFILE_MOST_EVENTS &&
           section->events[count].tally < section->tally_count)
        count++;
    section->event_count = count;
}

static json_t *describe_tally(const struct profile_tally *tally, enum profile_kind kind) {
    json_t *described =
        json_pack("{ss ss sI sf}", "phase", profile_phase_name(tally->phase), "name", tally->name,
                  "calls", (json_int_t)tally->calls, "time_s", (double)tally->time_ns / 1e9);
    if (kind == PROFILE_COPY)
        json_object_set_new(described, "bytes", json_integer(tally->bytes));
    return described;
}

static json_t *describe(struct profile_log *log, const json_t *record, bool used_gpu) {
    json_t *profile = json_pack("{sO sO sO sI}", "train_s", json_object_get(record, "train_s"),
                                "peak_host_bytes", json_object_get(record, "peak_host_bytes"),
                                "test_loss", json_object_get(record, "test_loss"),
                                "dropped_records", (json_int_t)log->dropped_records);
    const char *obstacle = PROCESS_TEXT(log->gpu_obstacle);
    if (used_gpu && *obstacle)
        json_object_set_new(profile, "error",
                            json_sprintf("it has only the ranges, since %s", obstacle));
    double unshown = 0;
    for (enum profile_kind kind = 0; kind < PROFILE_KINDS; kind++) {
        struct profile_section *section = &log->sections[kind];
        json_t *tallies = json_ensure_array(profile, kind_names[kind]);
        make_sound(section);
        unshown -= section->event_count;
        for (size_t i = 0; i < section->tally_count; i++) {
            json_array_append_new(tallies, describe_tally(&section->tallies[i], kind));
            unshown += (double)section->tallies[i].calls;
        }
    }
    if (!*obstacle && (used_gpu || log->gpu_busy_ns > 0))
        json_object_set_new(profile, "gpu_busy_s", json_real((double)log->gpu_busy_ns / 1e9));
    json_object_set_new(profile, "events_not_in_timeline",
                        json_integer(unshown > 0 && unshown < 1e18 ? (json_int_t)unshown : 0));
    return profile;
}

/* From the cell's identity, since its place in the result can change when a sweep is resumed. */
static char *timeline_name(const json_t *cell) {
    char *key = json_to_key(cell_params(cell));
    char *name = text_format("%s-%s-%.0f-%.8s", cell_variant(cell), cell_precision(cell),
                             json_get_number(cell_params(cell), "batch"),
                             checksum_of_bytes(key, strlen(key)).hex);
    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? *at : '-');
    free(key);
    return name;
}

static bool save_timeline(json_t *profile, const struct profile_log *log, const json_t *cell,
                          const char *result_path, struct error *error) {
    char *folder = result_path_beside(result_path, "-timelines", "-timelines");
    char *name = timeline_name(cell), *path = text_format("%s/%s.json", folder, name);
    json_object_set_new(profile, "timeline",
                        json_from_text(path + (file_name_of(folder) - folder)));
    bool ok = file_make_folders(folder, error) && timeline_write(log, path, error);
    free(folder);
    free(name);
    free(path);
    return ok;
}

bool profile_record_take(struct sampler *sampler, const struct plan_cell *planned,
                         const json_t *cell, const char *result_path, json_t **profile,
                         struct error *error) {
    struct memo memo = {0};
    struct sample sample;
    sampler->profiles = true;
    bool ok = sampler_take(sampler, planned, cell, &memo, &sample, error);
    sampler->profiles = false;
    *profile = NULL;
    if (sample.record) {
        *profile = describe(sample.profile, sample.record, sample.used_gpu);
        char *fault = sample_record_fault(sample.record, &planned->workload);
        if (fault && cell_is(cell, STATUS_OK))
            json_object_set_new(*profile, "error", json_from_text(fault));
        free(fault);
        ok = save_timeline(*profile, sample.profile, cell, result_path, error);
    } else if (sample.members) {
        *profile = json_pack("{sO}", "error", json_object_get(sample.members, "reason"));
    }
    json_decref(sample.members);
    json_decref(sample.record);
    memo_free(&memo);
    return ok;
}
