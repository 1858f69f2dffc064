/* The messages between a client, which is rank 0, and its servers, which are all the other ranks.
 *
 * A server sends a greeting, and from then on answers each request in turn. An error of MPI's ends
 * the process, as does wire_die(), and the launcher then ends all the others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WIRE_CLIENT = 0, WIRE_TEXT_BYTES = 256, WIRE_MOST_ARGUMENTS = 16 };

/* Data crosses in pieces of this size. That keeps MPI's counts within an int and a server's memory
 * small, and lets one piece travel while the next is compressed. */
enum { WIRE_PIECE_BYTES = 1 << 20 };

struct wire_greeting {
    int32_t device_count;
    char host[WIRE_TEXT_BYTES], obstacle[WIRE_TEXT_BYTES];
};

/* The answer is a uint64_t, after whatever else the comment names. */
enum wire_order {
    WIRE_START, /* the card numbered `size`; its name comes back */
    WIRE_STOP,
    WIRE_LOAD,        /* a packed image of `size` follows; `source` names it; the answer counts the
                         spans, which come after it */
    WIRE_UNLOAD,      /* the image `source` */
    WIRE_ALLOCATE,    /* answers with the address, or 0 */
    WIRE_FREE,        /* `target` */
    WIRE_TO_DEVICE,   /* the data follows */
    WIRE_FROM_DEVICE, /* the data comes back */
    WIRE_ON_DEVICE,
    WIRE_LAUNCH, /* the kernel `target` on the variables at `source` */
    WIRE_LEAVE,  /* has no answer */
};

struct wire_request {
    uint32_t order, compresses;
    void *target;
    const void *source;
    uint64_t size;
    void *arguments[WIRE_MOST_ARGUMENTS];
};

/* One for each peer, used by one thread at a time. Starts zeroed but for `peer`. */
struct wire {
    int peer;
    int64_t data_bytes; /* that MPI has carried either way */
    void *packed, *compressor, *decompressor;
};

void wire_send(const struct wire *wire, const void *message, size_t size);
void wire_receive(const struct wire *wire, void *message, size_t size);

/* For data of any size. The two ends may make different calls, if those are multiples of a piece.
 */
void wire_send_data(struct wire *wire, const void *data, size_t size, bool compresses);
void wire_receive_data(struct wire *wire, void *data, size_t size);

void wire_free(struct wire *wire);

static inline size_t wire_piece(size_t left) {
    return left < WIRE_PIECE_BYTES ? left : WIRE_PIECE_BYTES;
}

/* libgomp's plugins have no way to return a reason, so this prints it. */
_Noreturn void wire_die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed, and never NULL. Release with free(). */
void *wire_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
