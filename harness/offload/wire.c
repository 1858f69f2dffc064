#include "offload/wire.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

enum { TAG_MESSAGE, TAG_PLAIN, TAG_PACKED };
enum { LEAST_PACKED_BYTES = 64 << 10, ZSTD_LEVEL = 1 };

void wire_die(const char *format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "mlpbench: %s\n", reason);
    _exit(EXIT_FAILURE);
}

void *wire_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        wire_die("out of memory while offloading");
    return memory;
}

void wire_send(const struct wire *wire, const void *message, size_t size) {
    MPI_Send(message, (int)size, MPI_BYTE, wire->peer, TAG_MESSAGE, MPI_COMM_WORLD);
}

void wire_receive(const struct wire *wire, void *message, size_t size) {
    MPI_Recv(message, (int)size, MPI_BYTE, wire->peer, TAG_MESSAGE, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

static void prepare_to_pack(struct wire *wire) {
    if (wire->packed)
        return;
    wire->packed = wire_allocate(1, WIRE_PIECE_BYTES);
    wire->compressor = ZSTD_createCCtx();
    wire->decompressor = ZSTD_createDCtx();
    if (!wire->compressor || !wire->decompressor)
        wire_die("out of memory while offloading");
}

/* A piece that would not shrink goes as it is. */
static void send_piece(struct wire *wire, const void *piece, size_t size, bool compresses) {
    int tag = TAG_PLAIN;
    if (compresses && size >= LEAST_PACKED_BYTES) {
        prepare_to_pack(wire);
        size_t packed =
            ZSTD_compressCCtx(wire->compressor, wire->packed, size - 1, piece, size, ZSTD_LEVEL);
        if (!ZSTD_isError(packed)) {
            piece = wire->packed;
            size = packed;
            tag = TAG_PACKED;
        }
    }
    MPI_Send(piece, (int)size, MPI_BYTE, wire->peer, tag, MPI_COMM_WORLD);
    wire->data_bytes += (int64_t)size;
}

static void receive_piece(struct wire *wire, void *piece, size_t size) {
    MPI_Status status;
    int count;
    MPI_Probe(wire->peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    bool is_packed = status.MPI_TAG == TAG_PACKED;
    if (is_packed)
        prepare_to_pack(wire);
    MPI_Recv(is_packed ? wire->packed : piece, (int)size, MPI_BYTE, wire->peer, status.MPI_TAG,
             MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    wire->data_bytes += count;
    size_t got = is_packed ? ZSTD_decompressDCtx(wire->decompressor, piece, size, wire->packed,
                                                 (size_t)count)
                           : (size_t)count;
    if (got != size)
        wire_die("a piece of a copy from rank %d arrived damaged", wire->peer);
}

void wire_send_data(struct wire *wire, const void *data, size_t size, bool compresses) {
    for (size_t done = 0; done < size; done += WIRE_PIECE_BYTES)
        send_piece(wire, (const char *)data + done, wire_piece(size - done), compresses);
}

void wire_receive_data(struct wire *wire, void *data, size_t size) {
    for (size_t done = 0; done < size; done += WIRE_PIECE_BYTES)
        receive_piece(wire, (char *)data + done, wire_piece(size - done));
}

void wire_free(struct wire *wire) {
    free(wire->packed);
    ZSTD_freeCCtx(wire->compressor);
    ZSTD_freeDCtx(wire->decompressor);
}
