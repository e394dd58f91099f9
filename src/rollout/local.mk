libnodevet_a_SOURCES += src/rollout/booking.h
libnodevet_a_SOURCES += src/rollout/reservation.c
libnodevet_a_SOURCES += src/rollout/reservation_pbs.c
libnodevet_a_SOURCES += src/rollout/reservation_slurm.c
libnodevet_a_SOURCES += src/rollout/ledger.c
libnodevet_a_SOURCES += src/rollout/rollout.c
libnodevet_a_SOURCES += src/rollout/waves.c
