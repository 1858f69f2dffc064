#include "sweep/timeline.h"

#include "base/file.h"
#include "base/intern.h"

/* Each kind is a process of its own, since the slices of one track have to nest. */
static const struct {
    const char *process, *lane;
} tracks[PROFILE_KINDS] = {{"Ranges", "thread"},
                           {"GPU kernels", "stream"},
                           {"CUDA API calls", "thread"},
                           {"GPU copies", "stream"}};

/* Takes over `event`. */
static void write_event(json_t *event, bool is_first, FILE *file) {
    fputs(is_first ? "\n" : ",\n", file);
    json_dumpf(event, file, JSON_FLAGS | JSON_COMPACT);
    json_decref(event);
}

static json_t *naming(const char *what, int process, json_int_t thread, const char *name) {
    return json_pack("{ss ss si sI s{ss}}", "ph", "M", "name", what, "pid", process, "tid", thread,
                     "args", "name", name);
}

/* A viewer takes a thread's number to be the same thread in every process, so each lane gets a
 * number of its own from `threads`. */
static json_int_t thread_for(GHashTable *threads, int kind, uint32_t lane, FILE *file) {
    const char *key = intern_format("%d %u", kind, lane);
    bool is_new = !g_hash_table_contains(threads, key);
    json_int_t thread = PROFILE_KINDS + 1 + (json_int_t)intern_number(threads, key);
    if (is_new)
        write_event(naming("thread_name", kind + 1, thread,
                           intern_format("%s %u", tracks[kind].lane, lane)),
                    false, file);
    return thread;
}

bool timeline_write(const struct profile_log *log, const char *path, struct error *error) {
    FILE *file = file_create(path, error);
    if (!file)
        return false;
    g_autoptr(GHashTable) threads = intern_table();
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    for (int kind = 0; kind < PROFILE_KINDS; kind++) {
        const struct profile_section *section = &log->sections[kind];
        if (kind == 0 || section->event_count > 0)
            write_event(naming("process_name", kind + 1, kind + 1, tracks[kind].process), kind == 0,
                        file);
        for (const struct profile_event *event = section->events;
             event < section->events + section->event_count; event++) {
            json_int_t thread = thread_for(threads, kind, event->lane, file);
            double start_ns = (double)event->start_ns, end_ns = (double)event->end_ns;
            write_event(json_pack("{ss ss si sI sf sf}", "ph", "X", "name",
                                  section->tallies[event->tally].name, "pid", kind + 1, "tid",
                                  thread, "ts", start_ns / 1e3, "dur", (end_ns - start_ns) / 1e3),
                        false, file);
        }
    }
    fputs("\n]}\n", file);
    return file_close_written(file, path, error);
}
