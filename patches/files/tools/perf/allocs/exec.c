// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the logger in a child whose environment is replaced, as by 'env -i' or
 * 'LD_PRELOAD=libjemalloc.so.2 app'. A child of vfork() may only use the stack.
 */
#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "logger.h"

#define PRELOAD		"LD_PRELOAD="
/* A larger environment is left alone, as a thread's stack can be small. */
#define MAX_ON_STACK	(16 << 10)

/**
 * struct launch - a call that starts a program
 * @exec: the next execve() or execvpe(), or NULL
 * @spawn: else the next posix_spawn() or posix_spawnp()
 * @path: of the program
 * @argv: its arguments
 * @pid: for @spawn
 * @actions: likewise
 * @attr: likewise
 */
struct launch {
	typeof(&execve) exec;
	typeof(&posix_spawn) spawn;
	const char *path;
	char *const *argv;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attr;
};

static struct {
	typeof(execve) *execve, *execvpe;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

/* A copy, as a server may write its title over the environment. Empty if nothing is logged. */
static char channel_variable[NAME_MAX];
static const char *library;

void exec__init(const char *variable)
{
	Dl_info self;

	next.execve = dlsym(RTLD_NEXT, "execve");
	next.execvpe = dlsym(RTLD_NEXT, "execvpe");
	next.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	next.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
	if (variable && strlen(variable) < sizeof(channel_variable) && dladdr(&next, &self)) {
		stpcpy(channel_variable, variable);
		library = self.dli_fname;
	}
}

static int launch__run(const struct launch *launch, char *const *envp)
{
	if (launch->exec)
		return launch->exec(launch->path, launch->argv, envp);
	return launch->spawn(launch->pid, launch->path, launch->actions, launch->attr, launch->argv,
			     envp);
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static int launch__run_with_logger(const struct launch *launch, char *const *envp)
{
	const char *others = "";
	bool has_channel = false;
	size_t nr = 0, list_size, preload_size;
	char **list, **end, *preload;

	for (; envp && envp[nr]; nr++) {
		if (starts_with(envp[nr], PRELOAD))
			others = envp[nr] + strlen(PRELOAD);
		has_channel |= starts_with(envp[nr], ALLOCS_VARIABLE "=");
	}
	/* Two variables and the end. */
	list_size = (nr + 3) * sizeof(*list);
	preload_size = sizeof(PRELOAD ":") + strlen(library ?: "") + strlen(others);
	if (!library || (has_channel && starts_with(others, library)) ||
	    list_size + preload_size > MAX_ON_STACK)
		return launch__run(launch, envp);

	/* The logger must come first. The loader passes over a second mention of it. */
	preload = __builtin_alloca(preload_size);
	stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD), library), *others ? ":" : ""), others);

	list = __builtin_alloca(list_size);
	end = list;
	for (size_t i = 0; i < nr; i++) {
		if (!starts_with(envp[i], PRELOAD))
			*end++ = envp[i];
	}
	*end++ = preload;
	if (!has_channel)
		*end++ = channel_variable;
	*end = NULL;
	return launch__run(launch, list);
}

static int run_exec(typeof(execve) **exec, const char *path, char *const *argv, char *const *envp)
{
	logger__prepare();
	return launch__run_with_logger(&(struct launch){ .exec = *exec, .path = path, .argv = argv }, envp);
}

EXPORT int execve(const char *path, char *const *argv, char *const *envp)
{
	return run_exec(&next.execve, path, argv, envp);
}

EXPORT int execv(const char *path, char *const *argv)
{
	return run_exec(&next.execve, path, argv, environ);
}

EXPORT int execvpe(const char *name, char *const *argv, char *const *envp)
{
	return run_exec(&next.execvpe, name, argv, envp);
}

EXPORT int execvp(const char *name, char *const *argv)
{
	return run_exec(&next.execvpe, name, argv, environ);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		       const posix_spawnattr_t *attr, char *const *argv, char *const *envp)
{
	logger__prepare();
	return launch__run_with_logger(&(struct launch){ NULL, next.posix_spawn, path, argv, pid,
							 actions, attr }, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attr, char *const *argv, char *const *envp)
{
	logger__prepare();
	return launch__run_with_logger(&(struct launch){ NULL, next.posix_spawnp, name, argv, pid,
							 actions, attr }, envp);
}
