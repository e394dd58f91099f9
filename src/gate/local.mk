bin_PROGRAMS += nodevet-gate
nodevet_gate_LDADD = libcore.a
nodevet_gate_LDFLAGS = $(AM_LDFLAGS) $(GATE_LDFLAGS)
nodevet_gate_SOURCES =
nodevet_gate_SOURCES += src/gate/answer.c
nodevet_gate_SOURCES += src/gate/callout.c
nodevet_gate_SOURCES += src/gate/gate.h
nodevet_gate_SOURCES += src/gate/main.c
nodevet_gate_SOURCES += src/gate/rescue.c
nodevet_gate_SOURCES += src/gate/sensor.c
nodevet_gate_SOURCES += src/gate/torque.c

# Grid Engine passes a load sensor no arguments, so the gate has a second name.
install-exec-hook:
	ln -sf nodevet-gate '$(DESTDIR)$(bindir)/nodevet-load-sensor'
uninstall-hook:
	rm -f '$(DESTDIR)$(bindir)/nodevet-load-sensor'
