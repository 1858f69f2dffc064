#include "worker/crash.h"

#include "base/memory.h"
#include "worker/protocol.h"
#include "worker/signals.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_STEPS = 1 << 20, MOST_FRAMES = 32, PATIENCE_S = 2 };

struct walk {
    int steps, frames;
    bool is_past_handler;
    uintptr_t last;
};

/* The worker's own frames, whose file has no name, say nothing about the plugin. */
static void write_frame(struct walk *walk, uintptr_t address) {
    Dl_info symbol;
    struct link_map *file;
    void *code = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    if (!dladdr1(code, &symbol, (void **)&file, RTLD_DL_LINKMAP) || !*file->l_name)
        return;
    static char line[PATH_MAX + VALUE_BYTES];
    snprintf(line, sizeof line, "%s" FRAME_MESSAGE "%d %#zx %.128s %s\n", walk->frames ? "" : "\n",
             walk->frames, address - file->l_addr, symbol.dli_sname ? symbol.dli_sname : "?",
             file->l_name);
    signals_write(line);
    walk->frames++;
}

static _Unwind_Reason_Code step(struct _Unwind_Context *context, void *user) {
    struct walk *walk = user;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    walk->is_past_handler |= was_interrupted;
    if (walk->is_past_handler && address != walk->last) /* a recursion is named once */
        write_frame(walk, address - !was_interrupted);  /* a call returns to the next line */
    walk->last = address;
    return ++walk->steps < MOST_STEPS && walk->frames < MOST_FRAMES ? _URC_NO_REASON
                                                                    : _URC_END_OF_STACK;
}

/* A call through a bad pointer leaves nothing to unwind from, but its return address. */
static void undo_bad_call(mcontext_t *machine, const siginfo_t *about) {
#ifdef __x86_64__
    greg_t *registers = machine->gregs;
    if (about->si_code > 0 && about->si_signo == SIGSEGV &&
        registers[REG_RIP] == (greg_t)about->si_addr) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += (greg_t)sizeof(greg_t);
    }
#else
    (void)machine, (void)about;
#endif
}

static void on_crash(int number, siginfo_t *about, void *context) {
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext, before = *machine;
    if (atomic_flag_test_and_set(&is_taken)) {
        sleep(PATIENCE_S); /* another thread is writing its stack, and will end the process */
    } else {
        undo_bad_call(machine, about);
        _Unwind_Backtrace(step, &(struct walk){0});
        *machine = before;
    }
    signal(number, SIG_DFL);
    raise(number);
}

void crash_watch(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    static char room[1 << 16]; /* for when the stack itself has run out */
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    struct sigaction old, action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}
