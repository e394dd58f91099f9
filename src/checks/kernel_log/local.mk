libnodevet_a_SOURCES += src/checks/kernel_log/catalogue.c
libnodevet_a_SOURCES += src/checks/kernel_log/catalogue.h
libnodevet_a_SOURCES += src/checks/kernel_log/faults.c
libnodevet_a_SOURCES += src/checks/kernel_log/faults.h
libnodevet_a_SOURCES += src/checks/kernel_log/kind.c
