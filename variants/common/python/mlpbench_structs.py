"""mlpbench/variant.h, for ctypes."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint8,
    c_uint32,
    c_void_p,
)

OK = 0
SET_WEIGHTS, TRAIN_EPOCH, GET_WEIGHTS = range(3)
PRECISIONS = {"fp64": 1, "fp32": 2, "tf32": 4, "fp16": 8, "bf16": 16}
ROLES = ["contender", "V1", "V2", "V3", "V4", "V5", "V6", "peer"]


class Services(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("fail", CFUNCTYPE(c_int, c_char_p, c_char_p)),  # the format is always "%s"
        ("decline", CFUNCTYPE(c_int, c_char_p, c_char_p)),
        ("depart", CFUNCTYPE(None, c_char_p)),
        ("push_range", CFUNCTYPE(None, c_char_p)),
        ("pop_range", CFUNCTYPE(None)),
        ("report_metric", CFUNCTYPE(None, c_char_p, c_double)),
        ("report_fact", CFUNCTYPE(None, c_char_p, c_char_p)),
    ]


class Requests(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("count", c_uint32),
        ("rows", c_uint32),
        ("on_device", c_uint32),
        ("pixels", POINTER(c_uint8)),
        ("answers", POINTER(c_uint32)),
    ]


class Job(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("services", POINTER(Services)),
        ("precision", c_uint32),
        ("inputs", c_uint32),
        ("hidden", c_uint32),
        ("classes", c_uint32),
        ("batch", c_uint32),
        ("threads", c_uint32),
        ("train_count", c_uint32),
        ("test_count", c_uint32),
        ("train_pixels", POINTER(c_uint8)),
        ("train_labels", POINTER(c_uint32)),
        ("test_pixels", POINTER(c_uint8)),
        ("counts", POINTER(c_uint32)),
        ("count_count", c_size_t),
        ("option_values", POINTER(c_char_p)),
        ("ranks", c_uint32),
        ("most_models", c_uint32),
        ("least_models", c_uint32),
        ("requests", POINTER(Requests)),
    ]


class Weights(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("w1", POINTER(c_double)),
        ("b1", POINTER(c_double)),
        ("w2", POINTER(c_double)),
        ("b2", POINTER(c_double)),
    ]


class Epoch(Structure):
    _fields_ = [("size", c_size_t), ("loss", c_double), ("accuracy", c_double)]


class Models(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("count", c_uint32),
        ("rows", c_uint32),
        ("weights", POINTER(c_double)),
        ("orders", POINTER(c_uint32)),
        ("rates", POINTER(c_double)),
        ("losses", POINTER(c_double)),
        ("accuracies", POINTER(c_double)),
    ]


class Option(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("values", c_char_p),
        ("default_value", c_char_p),
        ("help", c_char_p),
    ]


HOOKS = {
    "probe": CFUNCTYPE(c_int, POINTER(Services)),
    "create": CFUNCTYPE(c_int, POINTER(Job), POINTER(c_void_p)),
    "set_weights": CFUNCTYPE(c_int, c_void_p, POINTER(Weights)),
    "train_epoch": CFUNCTYPE(
        c_int, c_void_p, POINTER(c_uint32), c_uint32, c_double, POINTER(Epoch)
    ),
    "get_weights": CFUNCTYPE(c_int, c_void_p, POINTER(Weights)),
    "evaluate": CFUNCTYPE(c_int, c_void_p, POINTER(c_uint32)),
    "destroy": CFUNCTYPE(None, c_void_p),
}
TOGETHER = CFUNCTYPE(c_int, c_void_p, c_uint32, POINTER(Models))
REQUEST_HOOKS = {
    "start_requests": CFUNCTYPE(c_int, c_void_p),
    "answer": CFUNCTYPE(c_int, c_void_p, c_uint32),
    "stop_requests": CFUNCTYPE(c_int, c_void_p),
}


class Variant(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("summary", c_char_p),
        ("build", c_char_p),
        ("precisions", c_uint32),
        ("default_precision", c_uint32),
        ("options", POINTER(Option)),
        ("option_count", c_size_t),
        *HOOKS.items(),
        ("serve", c_void_p),  # a script has no ranks
        ("tiling_options", c_char_p),
        ("ordering_options", c_char_p),
        ("size_options", c_char_p),
        ("role", c_uint32),
        ("together", TOGETHER),
        *REQUEST_HOOKS.items(),
    ]
