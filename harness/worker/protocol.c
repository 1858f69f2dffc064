#include "worker/protocol.h"

static struct shape shape_of(const struct request *request, const struct dataset *dataset) {
    return (struct shape){dataset->inputs, request->hidden, dataset->classes};
}

static size_t model_records(const struct request *request) {
    return (size_t)request->most_models *
           (request->epochs > request->check_calls ? request->epochs : request->check_calls);
}

size_t protocol_exchange_bytes(const struct request *request, const struct dataset *dataset) {
    size_t rows = (size_t)request->check_calls * request->check_count + dataset->test.count;
    size_t weight_bytes = weights_count(shape_of(request, dataset)) * sizeof(double);
    return sizeof(struct exchange) + weight_bytes +
           request->most_models * (weight_bytes + sizeof(double) + sizeof(struct random)) +
           (request->epochs + model_records(request)) * sizeof(struct epoch_record) +
           request->profiles * sizeof(struct profile_log) + rows * sizeof(uint32_t) +
           (request->request_rows ? answer_set_bytes(dataset->test.count, dataset->classes) : 0);
}

struct exchange_arrays protocol_arrays(struct exchange *exchange, const struct request *request,
                                       const struct dataset *dataset) {
    struct exchange_arrays arrays;
    arrays.weights = weights_view(shape_of(request, dataset), (double *)(exchange + 1));
    arrays.epochs = (struct epoch_record *)(arrays.weights.w1 + arrays.weights.count);
    struct model_arrays *models = &arrays.models;
    models->weights = (double *)(arrays.epochs + request->epochs);
    models->rates = models->weights + request->most_models * arrays.weights.count;
    models->orders = (struct random *)(models->rates + request->most_models);
    models->epochs = (struct epoch_record *)(models->orders + request->most_models);
    struct profile_log *log = (struct profile_log *)(models->epochs + model_records(request));
    arrays.profile = request->profiles ? log : NULL;
    arrays.check_order = (uint32_t *)(log + request->profiles);
    arrays.predictions = arrays.check_order + (size_t)request->check_calls * request->check_count;
    arrays.answers = (struct answer_set){(uint8_t *)(arrays.predictions + dataset->test.count),
                                         dataset->classes};
    return arrays;
}
