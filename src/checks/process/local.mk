libnodevet_a_SOURCES += src/checks/process/kind.c
libnodevet_a_SOURCES += src/checks/process/selector.c
libnodevet_a_SOURCES += src/checks/process/selector.h
