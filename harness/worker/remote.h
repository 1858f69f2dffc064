/* offload = remote, inside the worker. Without remote_connect(), the others do nothing. */
#pragma once

#include "worker/protocol.h"

/* Before the plugin is loaded: hides this machine's GPUs, and puts the forwarder in the place of
 * libgomp's own plugin for them. False with the reason in the reply. */
bool remote_connect(bool compresses);

/* Puts the calls so far down to the phase that ends, and later ones to `phase`. */
void remote_enter(struct reply *reply, enum profile_phase phase);

/* After the check: reports the servers, or declines if none has run a region. */
bool remote_confirm(struct reply *reply);
