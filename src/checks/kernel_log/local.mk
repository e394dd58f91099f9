libnodevet_a_SOURCES += src/checks/kernel_log/kind.c
