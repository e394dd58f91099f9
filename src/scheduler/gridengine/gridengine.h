/* What the parts of Grid Engine's driver share. */
#pragma once

#include "nodevet/scheduler/scheduler.h"

/* The load values that the sensor reports. */
#define UNHEALTHY_VALUE "nodevet_unhealthy"
#define REASON_VALUE "nodevet_reason"

extern const struct gate_ops gridengine_gate;

node_lister gridengine_list_nodes;
held_list_reader gridengine_read_held;
held_list_writer gridengine_write_held;
