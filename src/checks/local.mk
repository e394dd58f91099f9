libnodevet_a_SOURCES += src/checks/kinds.c
libnodevet_a_SOURCES += src/checks/kinds.def
libnodevet_a_SOURCES += src/checks/cpu.c
libnodevet_a_SOURCES += src/checks/memory.c
libnodevet_a_SOURCES += src/checks/mount.c
libnodevet_a_SOURCES += src/checks/file.c
libnodevet_a_SOURCES += src/checks/command.c
