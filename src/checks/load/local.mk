libnodevet_a_SOURCES += src/checks/load/averages.c
libnodevet_a_SOURCES += src/checks/load/kind.c
libnodevet_a_SOURCES += src/checks/load/kswapd.c
libnodevet_a_SOURCES += src/checks/load/load.h
libnodevet_a_SOURCES += src/checks/load/stuck.c
