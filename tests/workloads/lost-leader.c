// SPDX-License-Identifier: GPL-2.0
/*
 * Opens a group leader that the kernel has detached or never attached, adds a
 * sibling and closes the leader. Prints for each way to get such a leader how
 * often the sibling was left pointing to it. Needs root and a second CPU.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define ROUNDS	10

static void *set_online(void *value)
{
	FILE *file = fopen(ONLINE, "w");

	if (!file || fputs(value, file) < 0 || fclose(file))
		err(1, ONLINE);
	return NULL;
}

/* On the task @pid, or else on CPU 1. The one failure that returns is ENODEV. */
static int open_clock(pid_t pid, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.read_format = PERF_FORMAT_GROUP,
		.remove_on_exec = pid >= 0,
	};
	int fd = syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? 1 : -1, leader, 0);

	if (fd < 0 && errno != ENODEV)
		err(1, "perf_event_open");
	return fd;
}

static bool sibling_dangles(pid_t pid, int leader)
{
	int sibling = open_clock(pid, leader);
	__u64 values[3];
	bool alone;

	close(leader);
	if (sibling < 0)
		return false;

	alone = read(sibling, values, sizeof(values)) > 0 && values[0] == 1;
	close(sibling);
	return !alone;
}

static bool replugged(void)
{
	int leader = open_clock(-1, -1);

	set_online("0");
	set_online("1");
	return sibling_dangles(-1, leader);
}

static bool coming_up(void)
{
	pthread_t thread;
	int leader;

	set_online("0");
	if (pthread_create(&thread, NULL, set_online, "1"))
		errx(1, "no thread");
	while ((leader = open_clock(-1, -1)) < 0)
		sched_yield();
	pthread_join(thread, NULL);
	return sibling_dangles(-1, leader);
}

static bool removed_by_exec(void)
{
	int leader, said[2];
	bool dangles;
	pid_t child;
	char byte;

	if (pipe2(said, O_CLOEXEC))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		dup2(said[1], STDOUT_FILENO);
		raise(SIGSTOP);
		execlp("sh", "sh", "-c", "echo; kill -STOP $$", NULL);
		err(1, "sh");
	}

	close(said[1]);
	waitpid(child, NULL, WUNTRACED);
	leader = open_clock(child, -1);
	kill(child, SIGCONT);
	if (read(said[0], &byte, 1) != 1)
		errx(1, "no exec");
	dangles = sibling_dangles(child, leader);

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	close(said[0]);
	return dangles;
}

static void try(const char *name, bool (*round)(void))
{
	int count = 0;

	for (int i = 0; i < ROUNDS; i++)
		count += round();
	printf("%s: %d\n", name, count);
}

int main(void)
{
	try("replugged", replugged);
	try("coming up", coming_up);
	try("removed by exec", removed_by_exec);
	return 0;
}
