libnodevet_a_SOURCES += src/probe/counters.c
libnodevet_a_SOURCES += src/probe/draft.c
libnodevet_a_SOURCES += src/probe/jobs.c
libnodevet_a_SOURCES += src/probe/kmsg.c
libnodevet_a_SOURCES += src/probe/library.c
libnodevet_a_SOURCES += src/probe/probe.c
libnodevet_a_SOURCES += src/probe/processes.c
