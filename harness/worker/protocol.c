#include "worker/protocol.h"

static struct shape shape_of(const struct request *request, const struct dataset *dataset) {
    return (struct shape){dataset->inputs, request->hidden, dataset->classes};
}

size_t protocol_exchange_bytes(const struct request *request, const struct dataset *dataset) {
    size_t rows = (size_t)request->check_calls * request->check_count + dataset->test.count;
    return sizeof(struct exchange) + weights_count(shape_of(request, dataset)) * sizeof(double) +
           request->epochs * sizeof(struct epoch_record) +
           request->profiles * sizeof(struct profile_log) + rows * sizeof(uint32_t);
}

struct exchange_arrays protocol_arrays(struct exchange *exchange, const struct request *request,
                                       const struct dataset *dataset) {
    struct exchange_arrays arrays;
    arrays.weights = weights_view(shape_of(request, dataset), (double *)(exchange + 1));
    arrays.epochs = (struct epoch_record *)(arrays.weights.w1 + arrays.weights.count);
    struct profile_log *log = (struct profile_log *)(arrays.epochs + request->epochs);
    arrays.profile = request->profiles ? log : NULL;
    arrays.check_order = (uint32_t *)(log + request->profiles);
    arrays.predictions = arrays.check_order + (size_t)request->check_calls * request->check_count;
    return arrays;
}
