libnodevet_a_SOURCES += src/checks/mount/kind.c
