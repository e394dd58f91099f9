libnodevet_a_SOURCES += \
	src/fleet/reconcile/apply.c \
	src/fleet/reconcile/claims.c \
	src/fleet/reconcile/copies.c \
	src/fleet/reconcile/group.c \
	src/fleet/reconcile/held_list.c \
	src/fleet/reconcile/plan.c \
	src/fleet/reconcile/power_saving.c \
	src/fleet/reconcile/reconcile.c
