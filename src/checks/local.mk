libnodevet_a_SOURCES += src/checks/kinds.c
libnodevet_a_SOURCES += src/checks/kinds.def
