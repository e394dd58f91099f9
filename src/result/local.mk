libcore_a_SOURCES += src/result/finding.c
