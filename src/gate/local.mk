bin_PROGRAMS += nodevet-gate
nodevet_gate_LDADD = libcore.a
nodevet_gate_LDFLAGS = $(AM_LDFLAGS) $(GATE_LDFLAGS)
nodevet_gate_SOURCES =
nodevet_gate_SOURCES += src/gate/answer.c
nodevet_gate_SOURCES += src/gate/callout.c
nodevet_gate_SOURCES += src/gate/gate.h
nodevet_gate_SOURCES += src/gate/main.c
