// SPDX-License-Identifier: GPL-2.0
/* Sets the period of an event that an exec has removed, the last of its task. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_and_exec(char *name)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.exclude_kernel = 1,
		.remove_on_exec = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	char number[16];

	if (fd < 0)
		err(1, "perf_event_open");

	snprintf(number, sizeof(number), "%d", fd);
	execl("/proc/self/exe", name, number, NULL);
	err(1, "exec");
}

int main(int argc, char **argv)
{
	__u64 period = 2000000;

	if (argc < 2)
		return open_and_exec(argv[0]);

	if (ioctl(atoi(argv[1]), PERF_EVENT_IOC_PERIOD, &period))
		err(1, "PERF_EVENT_IOC_PERIOD");
	puts("accepted");
	return 0;
}
