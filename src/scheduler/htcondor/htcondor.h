/* What the parts of HTCondor's driver share. */
#pragma once

#include "nodevet/scheduler/scheduler.h"

#define HTCONDOR_OPTION "--htcondor"

/* The attributes that the gate adds to each slot's ClassAd. */
#define HEALTHY_ATTRIBUTE "NodeHealthy"
#define REASON_ATTRIBUTE "NodeHealthReason"
#define TIME_ATTRIBUTE "NodeHealthTime"

/* The setting of htcondor-manager.conf that lists the held machines. */
#define HELD_SETTING "NODEVET_HELD"

extern const struct gate_ops htcondor_gate;
extern const struct doctor_ops htcondor_doctor;

node_lister htcondor_list_nodes;
held_list_reader htcondor_read_held;
held_list_writer htcondor_write_held;
