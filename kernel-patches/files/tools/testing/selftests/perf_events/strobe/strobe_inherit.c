// SPDX-License-Identifier: GPL-2.0
/* Strobing reaches every child, and each has a period of its own. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>

#include "sources.h"

struct worker {
	pthread_t thread;
	pid_t tid;
	/* The worker starts when this pipe is closed. */
	int gate;
	int cpu;
	__u32 type;
	__u64 config;
	__s64 count;
};

/* Work until a counter of the thread's own has reached the worker's count. */
static void *work(void *arg)
{
	struct worker *worker = arg;
	int counter;
	char byte;

	worker->tid = syscall(__NR_gettid);
	pin_to_cpu(worker->cpu);
	counter = open_counter(worker->type, worker->config, -1, false);
	if (read(worker->gate, &byte, 1))
		err(1, "gate");

	spin_until(counter, worker->count);
	close(counter);
	return NULL;
}

static void start(pthread_t *thread, void *(*fn)(void *), void *arg)
{
	errno = pthread_create(thread, NULL, fn, arg);
	if (errno)
		err(1, "pthread_create");
}

/* Returns the end of the gate to close. */
static int plan(struct worker *workers, int nr, const struct perf_event_attr *attr, __s64 count)
{
	int gate[2];

	if (pipe(gate))
		err(1, "pipe");

	for (int i = 0; i < nr; i++) {
		workers[i] = (struct worker) {
			.gate = gate[0],
			.cpu = sched_getcpu(),
			.type = attr->type,
			.config = attr->config,
			.count = count,
		};
	}
	return gate[1];
}

static void run(struct capture *cap, struct worker *workers, int nr, int gate)
{
	/* Let the workers reach the gate: their start can hold a timer up for milliseconds. */
	usleep(100000);
	capture_enable(cap);
	close(gate);
	for (int i = 0; i < nr; i++)
		pthread_join(workers[i].thread, NULL);
	capture_collect(cap);
	close(workers[0].gate);
}

static struct capture *open_inherited(struct perf_event_attr *attr)
{
	attr->inherit = 1;
	return capture_open(attr, sched_getcpu(), -1);
}

TEST_F(source, existing_and_future)
{
	struct capture *cap = open_inherited(&self->attr);
	struct worker workers[2];
	int gate = plan(workers, 2, &self->attr, 30 * PERIOD);

	start(&workers[0].thread, work, &workers[0]);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	start(&workers[1].thread, work, &workers[1]);
	run(cap, workers, 2, gate);

	for (int i = 0; i < 2; i++) {
		struct legs legs = capture_legs(cap, workers[i].tid);

		EXPECT_REGULAR(legs);
		EXPECT_NEAR(30, legs.marks.nr, 2);
	}
}

TEST_F(source, child_with_older_period)
{
	struct worker worker;
	int gate = plan(&worker, 1, &self->attr, 30 * PERIOD);
	__u64 period = PERIOD;
	struct capture *cap;
	struct legs legs;

	self->attr.sample_period = MARK;
	cap = open_inherited(&self->attr);
	start(&worker.thread, work, &worker);
	ASSERT_EQ(0, ioctl(cap->fd, PERF_EVENT_IOC_PERIOD, &period));
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	run(cap, &worker, 1, gate);
	legs = capture_legs(cap, worker.tid);

	EXPECT_REGULAR(legs);
	/* A space in which interrupts were held off reports more. */
	EXPECT_EQ(PERIOD - MARK, legs.spaces.min);
	EXPECT_NEAR(30, legs.marks.nr, 5);
}

TEST_F(source, child_in_frequency_mode)
{
	struct worker worker;
	int gate = plan(&worker, 1, &self->attr, 100 * PERIOD);
	struct capture *cap;
	struct legs legs;
	__s64 period;

	self->attr.freq = 1;
	self->attr.sample_freq = 1000;
	cap = open_inherited(&self->attr);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	capture_run(cap, 200 * PERIOD);
	capture_run(cap, 50 * PERIOD);
	period = mean(capture_legs(cap, getpid()).spaces);

	start(&worker.thread, work, &worker);
	run(cap, &worker, 1, gate);
	legs = capture_legs(cap, worker.tid);

	/* The child starts from the period that its parent has settled on. */
	EXPECT_NEAR(period, legs.spaces.first, period / 4);
	EXPECT_NEAR(legs.spaces.nr, legs.marks.nr, 2);
	EXPECT_EQ(0, legs.false_marks);
}

/* Leave the CPU to the children until they have counted @count more. */
static void yield_for(const struct capture *cap, __s64 count)
{
	__s64 start = read_event(cap->fd).count;

	while (read_event(cap->fd).count < start + count)
		sched_yield();
}

/* An exec enables a child's event while the parent's, which takes the ioctl, stays disabled. */
TEST_F(source, child_already_running)
{
	struct capture *cap;
	struct legs legs;
	int started[2];
	char byte = 0;
	pid_t child;

	self->attr.enable_on_exec = 1;
	cap = open_inherited(&self->attr);
	ASSERT_EQ(0, pipe2(started, O_NONBLOCK));
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		dup2(started[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", "echo; while :; do :; done", NULL);
		err(1, "sh");
	}
	close(started[1]);

	/*
	 * Wait out the shell's start, which can hold a mark's timer up until it is a space.
	 * Never idle: while the child waits for a file, an emulator may skip to the timeout.
	 */
	while (read(started[0], &byte, 1) < 0)
		sched_yield();
	ASSERT_EQ('\n', byte);
	yield_for(cap, 20 * PERIOD);
	EXPECT_EQ(0, capture_strobe(cap, plain_strobe()));
	yield_for(cap, 80 * PERIOD);
	capture_collect(cap);
	kill(child, SIGKILL);
	while (!waitpid(child, NULL, WNOHANG))
		sched_yield();
	legs = capture_legs(cap, child);

	EXPECT_GT(legs.marks.nr, 40);
	EXPECT_EQ(PERIOD - MARK, legs.spaces.min);
}

/* Opens no counter: a context with an event of its own is never swapped. */
static void *work_in_turns(void *tid)
{
	*(pid_t *)tid = syscall(__NR_gettid);
	for (int i = 0; i < 400; i++) {
		spin(rand() % 20000);
		sched_yield();
	}
	return NULL;
}

/*
 * Were the contexts of the two threads swapped at each switch, marks would close
 * in the wrong thread and the counts in a thread's samples would jump about.
 */
TEST_F(source, no_context_swap)
{
	struct perf_event_strobe strobe = plain_strobe();
	struct capture *cap = open_inherited(&self->attr);
	pthread_t threads[2];
	pid_t tids[2];

	strobe.mark = PERIOD / 5;
	ASSERT_EQ(0, capture_strobe(cap, strobe));
	capture_enable(cap);
	for (int i = 0; i < 2; i++)
		start(&threads[i], work_in_turns, &tids[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	capture_collect(cap);

	for (int i = 0; i < 2; i++) {
		struct legs legs = capture_legs(cap, tids[i]);

		EXPECT_REGULAR(legs);
	}
}

static void *work_briefly(void *arg)
{
	spin(50000);
	return NULL;
}

/* With a whole first period, no such thread would be sampled at all. */
TEST_F(source, short_threads)
{
	const int threads = 400;
	__s64 counted, reported = 0, own = 0;
	struct capture *cap;

	self->attr.sample_period = 3 * PERIOD;
	cap = open_inherited(&self->attr);
	ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
	capture_enable(cap);
	do {
		for (int i = 0; i < threads; i++) {
			pthread_t thread;

			start(&thread, work_briefly, NULL);
			pthread_join(thread, NULL);
		}
	} while (read_event(cap->fd).count < 300 * PERIOD);
	capture_collect(cap);

	for (const struct sample *s = cap->samples; s < cap->samples + cap->nr; s++) {
		if (s->tid == getpid())
			own = s->count;
		else
			reported += s->period;
	}
	counted = read_event(cap->fd).count - own;

	TH_LOG("the threads counted %lld and their samples report %lld", counted, reported);
	EXPECT_NEAR(counted, reported, counted * 2 / 5);
}

#define RACERS	24
#define ROUNDS	8

struct race {
	struct worker workers[RACERS];
	cpu_set_t cpus;
	int started;
};

/* A child's fork does not take the mutex of the context that the ioctl holds. */
static void *start_racers(void *arg)
{
	struct race *race = arg;

	sched_setaffinity(0, sizeof(race->cpus), &race->cpus);
	for (int i = 0; i < RACERS; i++) {
		__atomic_store_n(&race->started, i + 1, __ATOMIC_RELEASE);
		start(&race->workers[i].thread, work, &race->workers[i]);
	}
	return NULL;
}

static struct spread periods_of(const struct capture *cap, pid_t tid)
{
	struct spread periods = {};

	for (int i = 0; i < cap->nr; i++)
		if (cap->samples[i].tid == tid)
			spread_add(&periods, cap->samples[i].period);
	return periods;
}

TEST_F(source, racing_fork)
{
	struct race race;
	int sampled = 0;

	/* Any CPU but the ioctl's; if there is no other, the racers stay on it. */
	memset(&race.cpus, 0xff, sizeof(race.cpus));
	CPU_CLR(self->cpu, &race.cpus);

	for (int round = 0; round < ROUNDS; round++) {
		struct capture *cap = open_inherited(&self->attr);
		int gate = plan(race.workers, RACERS, &self->attr, 3 * PERIOD);
		pthread_t starter;

		race.started = 0;
		start(&starter, start_racers, &race);
		while (__atomic_load_n(&race.started, __ATOMIC_ACQUIRE) < RACERS / 2)
			sched_yield();
		spin(round * 5000);
		ASSERT_EQ(0, capture_strobe(cap, plain_strobe()));
		pthread_join(starter, NULL);
		run(cap, race.workers, RACERS, gate);

		/* A thread that was missed reports nothing but whole periods. */
		for (int i = 0; i < RACERS; i++) {
			struct spread periods = periods_of(cap, race.workers[i].tid);

			EXPECT_FALSE(periods.min == PERIOD && periods.max == PERIOD);
			sampled += periods.nr > 0;
		}
		capture_close(cap);
	}

	/* A virtual CPU that is held up can let a thread finish with no interrupt. */
	EXPECT_GT(sampled, ROUNDS * RACERS / 2);
}

TEST_HARNESS_MAIN
