libnodevet_a_SOURCES += src/probe/draft.c
libnodevet_a_SOURCES += src/probe/library.c
libnodevet_a_SOURCES += src/probe/probe.c
