libnodevet_a_SOURCES += src/scheduler/gridengine/driver.c
libnodevet_a_SOURCES += src/scheduler/gridengine/gate.c
libnodevet_a_SOURCES += src/scheduler/gridengine/held.c
libnodevet_a_SOURCES += src/scheduler/gridengine/nodes.c
SCHEDULER_DRIVERS += src/scheduler/gridengine/driver.c
