#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <string>

namespace weft::test {

struct ChildOutcome {
    int status;  // what it exited with, or minus its signal
    std::string errors;
};

// Runs `body`, which gives an exit status, in a forked copy of this process. A hang ends as -SIGALRM.
template <class Body>
ChildOutcome in_child_process(Body body) {
    std::array<int, 2> ends{};
    std::fflush(nullptr);
    if (pipe(ends.data()) != 0) return {-1, "no pipe"};
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core{0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        for (const int number : {SIGALRM, SIGABRT, SIGSEGV}) std::signal(number, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        alarm(40);
        _exit([&]() noexcept { return body(); }());
    }
    close(ends[1]);
    ChildOutcome outcome{};
    for (char letter = 0; read(ends[0], &letter, 1) == 1;) outcome.errors += letter;
    close(ends[0]);
    waitpid(child, &outcome.status, 0);
    outcome.status = WIFEXITED(outcome.status) ? WEXITSTATUS(outcome.status) : -WTERMSIG(outcome.status);
    return outcome;
}

}  // namespace weft::test
