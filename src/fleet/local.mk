libnodevet_a_SOURCES += \
	src/fleet/cables.c \
	src/fleet/cables_print.c \
	src/fleet/cluster_snapshot.c \
	src/fleet/gather.c \
	src/fleet/known_nodes.c \
	src/fleet/launch.c \
	src/fleet/placement.c \
	src/fleet/quiet.c \
	src/fleet/rollout/action.c \
	src/fleet/rollout/causes.c \
	src/fleet/rollout/ledger.c \
	src/fleet/rollout/move.c \
	src/fleet/rollout/node_state.c \
	src/fleet/rollout/planner.c \
	src/fleet/rollout/reboot_hint.c \
	src/fleet/rollout/remedy.c \
	src/fleet/rollout/remedy_hold.c \
	src/fleet/rollout/remedy_planner.c \
	src/fleet/rollout/rollout.c \
	src/fleet/rollout/row.c \
	src/fleet/rollout/soak.c \
	src/fleet/rollout/step.c \
	src/fleet/rollout/timetable.c \
	src/fleet/rollout/waves.c \
	src/fleet/summary.c \
	src/fleet/summary_json.c \
	src/fleet/summary_table.c \
	src/fleet/try.c \
	src/fleet/tests.c \
	src/fleet/traps.c

include src/fleet/availability/local.mk
include src/fleet/compare/local.mk
include src/fleet/history/local.mk
include src/fleet/orders/local.mk
include src/fleet/reconcile/local.mk
include src/fleet/record/local.mk
