libcore_a_SOURCES += src/scheduler/decision.c
libcore_a_SOURCES += src/scheduler/scheduler.c
libcore_a_SOURCES += src/scheduler/slurm.c
libcore_a_SOURCES += src/scheduler/slurmd.c
libcore_a_SOURCES += src/scheduler/sync.c
