libnodevet_a_SOURCES += src/checks/process/kind.c
