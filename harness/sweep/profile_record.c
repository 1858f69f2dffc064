#include "sweep/profile_record.h"

#include "base/file.h"
#include "cell/record.h"
#include "results/result.h"
#include "sweep/layout.h"
#include "sweep/timeline.h"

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

static json_t *describe_needs(struct kernel_needs needs, struct multiprocessor room) {
    static const char *const limits[OCCUPANCY_LIMITS] = {"warps", "blocks", "registers",
                                                         "shared memory"};
    struct occupancy occupancy = occupancy_of(needs, room);
    return json_pack("{si si si so ss?}", "threads", needs.threads, "registers", needs.registers,
                     "shared_bytes", needs.shared_bytes, "occupancy",
                     json_from_number(occupancy.share), "limited_by",
                     occupancy.share < 1 ? limits[occupancy.limit] : NULL);
}

static json_t *describe_tally(const struct profile_tally *tally, enum profile_kind kind,
                              const struct profile_log *log, const struct cell *cell) {
    json_t *described = json_pack("{ss ss sI sf}", "phase",
                                  tally->phase == PROFILE_TRAIN ? cell_timed_phase(cell)
                                                                : profile_phase_name(tally->phase),
                                  "name", tally->name, "calls", (json_int_t)tally->calls, "time_s",
                                  (double)tally->time_ns / 1e9);
    if (tally->needs.threads > 0)
        json_object_update_new(described, describe_needs(tally->needs, log->multiprocessor));
    if (kind == PROFILE_COPY)
        json_object_set_new(described, "bytes", json_integer(tally->bytes));
    return described;
}

static json_t *describe(struct profile_log *log, const json_t *record, bool used_gpu,
                        const struct cell *cell) {
    static const enum measure kept[] = {MEASURE_TRAIN_S,         MEASURE_LATENCY_S,
                                        MEASURE_REQUESTS,        MEASURE_REQUESTS_S,
                                        MEASURE_PEAK_HOST_BYTES, MEASURE_TEST_LOSS};
    json_t *profile = json_pack("{sI}", "dropped_records", (json_int_t)log->dropped_records);
    FOR_EACH (measure, kept, COUNT_OF(kept))
        if (json_object_get(record, measures[*measure].name))
            measures_set(profile, *measure, measures_get(record, *measure));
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
            json_array_append_new(tallies, describe_tally(&section->tallies[i], kind, log, cell));
            unshown += (double)section->tallies[i].calls;
        }
    }
    if (!*obstacle && (used_gpu || log->gpu_busy_ns > 0))
        json_object_set_new(profile, "gpu_busy_s", json_real((double)log->gpu_busy_ns / 1e9));
    json_object_set_new(profile, "events_not_in_timeline",
                        json_integer(unshown > 0 && unshown < 1e18 ? (json_int_t)unshown : 0));
    return profile;
}

static bool save_timeline(json_t *profile, const struct profile_log *log,
                          const struct plan_cell *planned, const char *result_path,
                          struct error *error) {
    g_autofree char *folder = result_path_beside(result_path, "-timelines", "-timelines");
    g_autofree char *path = g_strdup_printf("%s/%s.json", folder, layout_file_stem(planned));
    json_object_set_new(profile, "timeline",
                        json_from_text(path + (file_name_of(folder) - folder)));
    return file_make_folders(folder, error) && timeline_write(log, path, error);
}

#define MOST_COUNTED_S 10.0

/* A run of its own. Whatever goes wrong in it costs the profile only its counters. */
static void add_counters(json_t *profile, struct sampler *sampler, const struct plan_cell *planned,
                         const struct cell *cell) {
    if (record_timed_s(profile) > MOST_COUNTED_S) {
        json_object_set_new(
            profile, "no_counters",
            json_sprintf("they take one more run, which is made only if it is under %g s",
                         MOST_COUNTED_S));
        return;
    }
    struct taken_sample sample;
    struct error fault = {"the run was interrupted"};
    sampler->profiles = sampler->counts = true;
    sampler_take(sampler, planned, cell, &sample, &fault);
    sampler->profiles = sampler->counts = sampler->is_put_off = false;
    struct profile_counters *counted = sample.record ? &sample.profile->counted : NULL;
    const char *obstacle = counted ? PROCESS_TEXT(counted->obstacle)
                                   : json_get_text(sample.members, "reason", fault.text);
    if (counted && !*obstacle)
        json_object_update_new(profile,
                               json_pack("{so so}", "tensor_active_s",
                                         json_from_number(counted->tensor_active_s), "memory_bytes",
                                         json_from_number(counted->memory_bytes)));
    else
        json_object_set_new(profile, "no_counters", json_from_text(obstacle));
    json_decref(sample.members);
    json_decref(sample.record);
}

bool profile_record_take(struct sampler *sampler, const struct plan_cell *planned,
                         const struct cell *cell, const char *result_path, bool with_counters,
                         json_t **profile, struct error *error) {
    struct taken_sample sample;
    sampler->profiles = true;
    bool ok = sampler_take(sampler, planned, cell, &sample, error);
    sampler->profiles = false;
    *profile = NULL;
    if (sample.record) {
        *profile = describe(sample.profile, sample.record, sample.used_gpu, cell);
        const char *fault = json_get_text(sample.members, "reason", NULL);
        if (fault && cell->status == CELL_OK)
            json_object_set_new(*profile, "error", json_from_text(fault));
        ok = save_timeline(*profile, sample.profile, planned, result_path, error);
        if (ok && with_counters && json_object_get(*profile, "gpu_busy_s"))
            add_counters(*profile, sampler, planned, cell);
    } else if (sample.members) {
        *profile = json_pack("{sO}", "error", json_object_get(sample.members, "reason"));
    }
    json_decref(sample.members);
    json_decref(sample.record);
    return ok;
}
