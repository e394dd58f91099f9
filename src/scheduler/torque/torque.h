/* What the files of the Torque driver share. */
#pragma once

#include "nodevet/scheduler/gate.h"
#include "scheduler/pbs_common/common.h"

extern const struct gate_ops torque_gate;
extern const struct label_ops torque_labels;
extern const struct doctor_ops torque_doctor;

SLOW_PATH node_reader torque_read_node;
node_lister torque_list_nodes;
SLOW_PATH node_changer torque_change_node;

/* Whether down_on_error is on at the server.  A mom's own setting cannot be seen from there. */
struct cluster_wiring torque_read_wiring(const struct scheduler_settings *settings);
