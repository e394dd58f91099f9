libnodevet_a_SOURCES += \
	src/scheduler/caused_drain.c \
	src/scheduler/change.c \
	src/scheduler/comment.c \
	src/scheduler/decision.c \
	src/scheduler/drain_record.c \
	src/scheduler/drivers.c \
	src/scheduler/examine.c \
	src/scheduler/gate.c \
	src/scheduler/gate_calls.c \
	src/scheduler/gate_job_end.c \
	src/scheduler/gate_script.c \
	src/scheduler/hold_copy.c \
	src/scheduler/job_runs.c \
	src/scheduler/label.c \
	src/scheduler/label_publish.c \
	src/scheduler/label_update.c \
	src/scheduler/news_signal.c \
	src/scheduler/polled.c \
	src/scheduler/reason.c \
	src/scheduler/reservation.c \
	src/scheduler/scheduler.c \
	src/scheduler/sync.c \
	src/scheduler/sync_state.c

SCHEDULER_DRIVERS =
include src/scheduler/flux/local.mk
include src/scheduler/gridengine/local.mk
include src/scheduler/htcondor/local.mk
include src/scheduler/kubernetes/local.mk
include src/scheduler/lsf/local.mk
include src/scheduler/pbs/local.mk
include src/scheduler/pbs_common/local.mk
include src/scheduler/slurm/local.mk
include src/scheduler/torque/local.mk
