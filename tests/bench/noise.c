/*
 * A job's view of the machine: noise CPU SECONDS repeats a small, fixed piece of work on that CPU.
 * It prints the time that other tasks took from it, and its longest stall, both in milliseconds.
 */
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define WORK_STEPS 2000

static double read_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	volatile uint64_t value = 1;
	double longest_ms = 0;
	cpu_set_t cpus;

	if (argc != 3)
		return 2;
	CPU_ZERO(&cpus);
	CPU_SET(strtoul(argv[1], NULL, 10), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
		return 1;

	double cpu_start_ms = read_ms(CLOCK_THREAD_CPUTIME_ID);
	double start_ms = read_ms(CLOCK_MONOTONIC);
	double end_ms = start_ms + strtod(argv[2], NULL) * 1e3;
	double last_ms = start_ms;
	while (last_ms < end_ms) {
		for (int i = 0; i < WORK_STEPS; i++)
			value = value * 3 + 1;
		double now_ms = read_ms(CLOCK_MONOTONIC);
		if (now_ms - last_ms > longest_ms)
			longest_ms = now_ms - last_ms;
		last_ms = now_ms;
	}
	printf("%.2f %.2f\n",
	       last_ms - start_ms - (read_ms(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ms), longest_ms);
	return 0;
}
