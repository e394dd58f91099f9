libnodevet_a_SOURCES += src/checks/mount/disks.c
libnodevet_a_SOURCES += src/checks/mount/filesystem.c
libnodevet_a_SOURCES += src/checks/mount/filesystem.h
libnodevet_a_SOURCES += src/checks/mount/health.c
libnodevet_a_SOURCES += src/checks/mount/kind.c
libnodevet_a_SOURCES += src/checks/mount/write.c
