bin_PROGRAMS += nodevet
nodevet_LDADD = $(NODEVET_LIBS)

# With lazy binding, each worker would look up its functions again.
nodevet_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,now
nodevet_SOURCES =
nodevet_SOURCES += \
	src/cmd/orders.c \
	src/cmd/nodevet/check.c \
	src/cmd/nodevet/clear.c \
	src/cmd/nodevet/describe.c \
	src/cmd/nodevet/doctor.c \
	src/cmd/nodevet/evidence.c \
	src/cmd/nodevet/fleet_check.c \
	src/cmd/nodevet/fleet_events.c \
	src/cmd/nodevet/fleet_order.c \
	src/cmd/nodevet/fleet_parts.c \
	src/cmd/nodevet/fleet_profile.c \
	src/cmd/nodevet/fleet_reply.c \
	src/cmd/nodevet/history.c \
	src/cmd/nodevet/hold.c \
	src/cmd/nodevet/init.c \
	src/cmd/nodevet/main.c \
	src/cmd/nodevet/override.c \
	src/cmd/nodevet/run.c \
	src/cmd/nodevet/silence.c \
	src/cmd/nodevet/status.c \
	src/cmd/nodevet/test.c \
	src/cmd/nodevet/validate.c
