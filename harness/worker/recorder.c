#include "worker/recorder.h"

#include "analysis/coverage.h"
#include "base/clock.h"
#include "worker/cuda_context.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNSETTLED_SPANS = 1 << 20 };

#define OTHER_NAMES "(other names)"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct profile_log *profile;
static enum profile_phase current_phase;
static double started_s;
static struct coverage gpu_busy;
/* Of each tally's phase and whole name, which may be longer than the log has room for. */
static uint64_t hashes[PROFILE_KINDS][PROFILE_MOST_NAMES + PROFILE_PHASES];
static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);

void recorder_start(struct profile_log *log) {
    void *cxx = dlopen("libstdc++.so.6", RTLD_LAZY);
    if (cxx)
        *(void **)&demangle = dlsym(cxx, "__cxa_demangle");
    gpu_busy = coverage_create(UNSETTLED_SPANS);
    started_s = clock_now_s();
    profile = log;
}

void recorder_stop(void) {
    pthread_mutex_lock(&lock);
    if (profile) {
        profile->gpu_busy_ns = coverage_total(&gpu_busy);
        profile->multiprocessor = cuda_context_multiprocessor();
        coverage_free(&gpu_busy);
    }
    profile = NULL;
    pthread_mutex_unlock(&lock);
}

int64_t recorder_now_ns(void) {
    return (int64_t)(1e9 * (clock_now_s() - started_s));
}

void recorder_set_phase(enum profile_phase phase) {
    pthread_mutex_lock(&lock);
    current_phase = phase;
    pthread_mutex_unlock(&lock);
}

/* FNV-1a. */
static uint64_t hash_of(const char *name) {
    uint64_t hash = 0xcbf29ce484222325 * (1 + 2 * (uint64_t)current_phase);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return hash;
}

/* In place: "void f<2>(int)" becomes "f<2>". */
static const char *without_types(char *signature) {
    int depth = 0;
    for (char *at = signature + strlen(signature); at-- > signature;) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = (char)(*at == '(' ? '\0' : *at);
            break;
        }
    }
    return strncmp(signature, "void ", 5) == 0 ? signature + 5 : signature;
}

static uint32_t tally_for(enum profile_kind kind, const char *name) {
    struct profile_section *section = &profile->sections[kind];
    uint64_t hash = hash_of(name);
    for (uint32_t i = 0; i < section->tally_count; i++)
        if (hashes[kind][i] == hash)
            return i;
    if (section->tally_count >= PROFILE_MOST_NAMES && strcmp(name, OTHER_NAMES) != 0)
        return tally_for(kind, OTHER_NAMES);
    bool is_mangled = kind == PROFILE_KERNEL && strncmp(name, "_Z", 2) == 0;
    char *signature = is_mangled && demangle ? demangle(name, NULL, NULL, NULL) : NULL;
    struct profile_tally *tally = &section->tallies[section->tally_count];
    snprintf(tally->name, sizeof tally->name, "%s", signature ? without_types(signature) : name);
    free(signature);
    tally->phase = current_phase;
    hashes[kind][section->tally_count] = hash;
    return section->tally_count++;
}

static void add(const struct activity *activity) {
    struct profile_section *section = &profile->sections[activity->kind];
    uint32_t index = tally_for(activity->kind, activity->name);
    struct profile_tally *tally = &section->tallies[index];
    tally->calls++;
    tally->time_ns += activity->end_ns - activity->start_ns;
    tally->bytes += activity->bytes;
    if (activity->end_ns - activity->start_ns >= tally->longest_ns) {
        tally->longest_ns = activity->end_ns - activity->start_ns;
        tally->needs = activity->needs;
    }
    if (section->event_count < PROFILE_MOST_EVENTS)
        section->events[section->event_count++] =
            (struct profile_event){index, activity->lane, activity->start_ns, activity->end_ns};
    bool on_gpu = activity->kind == PROFILE_KERNEL || activity->kind == PROFILE_COPY;
    if (on_gpu && current_phase == PROFILE_TRAIN)
        coverage_add(&gpu_busy, (struct span){activity->start_ns, activity->end_ns});
}

void recorder_add(const struct activity *activity) {
    pthread_mutex_lock(&lock);
    if (profile)
        add(activity);
    pthread_mutex_unlock(&lock);
}

void recorder_add_dropped(int64_t count) {
    pthread_mutex_lock(&lock);
    if (profile)
        profile->dropped_records += count;
    pthread_mutex_unlock(&lock);
}
