// Sets the exit status after Python has finished, so that none of its clean-up is cut short.
#include <pybind11/pybind11.h>

#include <cstdlib>
#include <unistd.h>

namespace {

pid_t failed_process = 0; // a child that is forked later has not failed

void replace_success(int status, void*) {
    // Called from a handler, glibc's exit runs the remaining handlers and takes the new status.
    if (status == 0 && getpid() == failed_process)
        std::exit(EXIT_FAILURE);
}

} // namespace

PYBIND11_MODULE(_exit_status, module) {
    module.def("fail_at_exit", [] {
        if (failed_process == 0)
            on_exit(replace_success, nullptr);
        failed_process = getpid();
    });
}
