# A test NAME is tests/unit/NAME.c, and links everything.
LDADD = $(NODEVET_LIBS) $(CMOCKA_LIBS)
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
EXTRA_DIST += tests/unit/unit.h

UNIT_TESTS =
UNIT_TESTS += tests/unit/library
