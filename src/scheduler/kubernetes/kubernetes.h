/* What the parts of the driver for Kubernetes share. */
#pragma once

#define PLUGIN_OPTION "--node-problem-detector"
#define HOLD_ENDED_OPTION "--hold-ended"

extern const struct gate_ops kubernetes_gate;
extern const struct doctor_ops kubernetes_doctor;
