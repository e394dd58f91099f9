libnodevet_a_SOURCES += src/fleet/gather.c
libnodevet_a_SOURCES += src/fleet/launch.c
libnodevet_a_SOURCES += src/fleet/reply.c
