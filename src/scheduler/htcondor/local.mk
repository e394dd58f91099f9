libnodevet_a_SOURCES += src/scheduler/htcondor/doctor.c
libnodevet_a_SOURCES += src/scheduler/htcondor/driver.c
libnodevet_a_SOURCES += src/scheduler/htcondor/gate.c
libnodevet_a_SOURCES += src/scheduler/htcondor/held.c
libnodevet_a_SOURCES += src/scheduler/htcondor/nodes.c
SCHEDULER_DRIVERS += src/scheduler/htcondor/driver.c
