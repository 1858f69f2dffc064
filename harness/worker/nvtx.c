#include "worker/nvtx.h"

#include "base/memory.h"
#include "base/prefix.h"
#include "worker/range_stack.h"
#include "worker/recorder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* NVTX's binary interface, as far as it is used. It is spelt out so that a build without the CUDA
 * toolkit can profile such plugins too. */
enum { TABLE_OF_CALLBACKS = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5, MESSAGE_WIDE = 2 };
typedef void (*function)(void);

struct callbacks {
    size_t size;
    int (*get_slots)(int module, function ***slots, unsigned *last);
};

struct attributes {
    uint16_t version, size;
    uint32_t unused[7];
    int32_t message_type;
    const void *message;
};

/* The handle of a domain or of a registered string is its text. */
struct name {
    char text[PROFILE_NAME_BYTES];
};

/* Ranges that are started and ended need not nest, so each open one has a lane to itself. */
enum { MOST_STARTED = 256 };
static struct started {
    uint64_t id; /* 0 if the lane is free */
    struct name name;
    int64_t start_ns;
} started[MOST_STARTED];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct range_stack stack;

static struct name name_of(const char *domain, const void *message, bool is_wide) {
    struct name name;
    size_t length = domain ? (size_t)snprintf(name.text, sizeof name.text, "%.64s: ", domain) : 0;
    if (!message || !is_wide) {
        snprintf(name.text + length, sizeof name.text - length, "%s",
                 message ? (const char *)message : "(unnamed)");
        return name;
    }
    for (const wchar_t *at = message; *at && length + 1 < sizeof name.text; at++)
        name.text[length++] = (char)((unsigned)*at < 0x80 ? *at : '?');
    name.text[length] = '\0';
    return name;
}

static struct name name_in(const char *domain, const struct attributes *event) {
    bool is_named = event && event->size >= sizeof *event && event->message_type;
    return name_of(domain, is_named ? event->message : NULL,
                   is_named && event->message_type == MESSAGE_WIDE);
}

static int push(const char *domain, struct name name) {
    return range_stack_push(&stack, domain, name.text);
}

static int pop(const char *domain) {
    return range_stack_pop(&stack, domain);
}

static void mark(const char *domain, struct name name) {
    push(domain, name);
    pop(domain);
}

static uint64_t start(const char *domain, struct name name) {
    (void)domain;
    static uint64_t count;
    uint64_t id = 0;
    pthread_mutex_lock(&lock);
    for (size_t lane = 0; !id && lane < MOST_STARTED; lane++)
        if (!started[lane].id)
            started[lane] =
                (struct started){id = ++count * MOST_STARTED + lane, name, recorder_now_ns()};
    pthread_mutex_unlock(&lock);
    if (!id)
        recorder_add_dropped(1);
    return id;
}

static void end(uint64_t id) {
    struct started *range = &started[id % MOST_STARTED];
    pthread_mutex_lock(&lock);
    if (id && range->id == id) {
        recorder_add(&(struct activity){PROFILE_RANGE, range->name.text, id % MOST_STARTED,
                                        range->start_ns, .end_ns = recorder_now_ns()});
        range->id = 0;
    }
    pthread_mutex_unlock(&lock);
}

/* NVTX has each of these three actions in four forms. */
#define FORMS(type, give, action)                                                                  \
    static type action##_in(const char *domain, const struct attributes *event) {                  \
        give action(domain, name_in(domain, event));                                               \
    }                                                                                              \
    static type action##_event(const struct attributes *event) {                                   \
        give action##_in(NULL, event);                                                             \
    }                                                                                              \
    static type action##_text(const char *text) {                                                  \
        give action(NULL, name_of(NULL, text, false));                                             \
    }                                                                                              \
    static type action##_wide(const wchar_t *text) {                                               \
        give action(NULL, name_of(NULL, text, true));                                              \
    }
FORMS(void, , mark)
FORMS(uint64_t, return, start)
FORMS(int, return, push)

static int pop_plain(void) {
    return pop(NULL);
}

static void end_in(const char *domain, uint64_t id) {
    (void)domain;
    end(id);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

/* Equal names get one handle, which lasts as long as the process. */
static const char *keep(struct name name) {
    static void *tree;
    pthread_mutex_lock(&lock);
    char **kept = tfind(name.text, &tree, compare_texts);
    if (!kept)
        kept = memory_checked(tsearch(memory_checked(strdup(name.text)), &tree, compare_texts));
    const char *handle = *kept;
    pthread_mutex_unlock(&lock);
    return handle;
}

static const char *register_text(const char *domain, const char *text) {
    (void)domain;
    return keep(name_of(NULL, text, false));
}

static const char *register_wide(const char *domain, const wchar_t *text) {
    (void)domain;
    return keep(name_of(NULL, text, true));
}

static const char *create_domain(const char *text) {
    return register_text(NULL, text);
}

static const char *create_domain_wide(const wchar_t *text) {
    return register_wide(NULL, text);
}

static int initialize(nvtx_table_getter *get_table) {
#define F(name) ((function)(name))
    static const function modules[][14] = {[MODULE_CORE] = {[1] = F(mark_event),
                                                            F(mark_text),
                                                            F(mark_wide),
                                                            F(start_event),
                                                            F(start_text),
                                                            F(start_wide),
                                                            F(end),
                                                            F(push_event),
                                                            F(push_text),
                                                            F(push_wide),
                                                            F(pop_plain)},
                                           [MODULE_DOMAINS] = {[1] = F(mark_in),
                                                               F(start_in),
                                                               F(end_in),
                                                               F(push_in),
                                                               F(pop),
                                                               [10] = F(register_text),
                                                               F(register_wide),
                                                               F(create_domain),
                                                               F(create_domain_wide)}};
    const struct callbacks *callbacks = get_table(TABLE_OF_CALLBACKS);
    for (int module = MODULE_CORE; callbacks && module <= MODULE_DOMAINS; module++) {
        function **slots;
        unsigned last;
        if (!modules[module][1] || !callbacks->get_slots(module, &slots, &last))
            continue;
        for (size_t i = 1; i < COUNT_OF(*modules) && i <= last; i++)
            if (modules[module][i] && slots[i])
                *slots[i] = modules[module][i];
    }
    return callbacks != NULL;
}

void nvtx_listen(void) {
    char *path = prefix_path(PREFIX_NVTX_RELAY);
    void *relay = dlopen(path, RTLD_NOW);
    nvtx_initializer **slot = relay ? dlsym(relay, "mlpbench_nvtx_initializer") : NULL;
    if (slot) {
        *slot = initialize;
        setenv("NVTX_INJECTION64_PATH", path, true);
    }
    free(path);
}
