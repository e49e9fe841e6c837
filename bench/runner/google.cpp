#include "runner/google.h"

#include <benchmark/benchmark.h>
#include <tickwheel/tickwheel.h>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

// The runner prints its own line for each job.
class Silent : public benchmark::BenchmarkReporter {
    bool ReportContext(const Context &) override {
        return true;
    }
    void ReportRuns(const std::vector<Run> &) override {}
};

// Counters are doubles, so whatever is not a number travels in the label.
std::string label_of(const bench_job &job, const bench_result &result) {
    const bench_role role = job.contender->role;
    std::ostringstream label;
    label << "role="
          << (role == BENCH_OURS    ? "ours"
              : role == BENCH_NAIVE ? "naive"
                                    : "rival")
          << " result=" << result.figures[0].name << " checksum=" << std::hex << result.checksum
          << std::dec;
    for (uint32_t i = 0; i < result.tick_count; i++) {
        label << (i == 0 ? " tick_ns=" : ",") << result.tick_ns[i];
    }
    return label.str();
}

void measure(benchmark::State &state, const bench_job *job, bench_run_fn *run, void *arg) {
    bench_result result{};
    while (state.KeepRunning()) {
        run(arg, job, &result);
        state.SetIterationTime(static_cast<double>(result.timed_ns) * 1e-9);
    }
    if (result.failure != nullptr) {
        state.SkipWithError(result.failure);
        return;
    }
    for (uint32_t i = 0; i < result.figure_count; i++) {
        state.counters[result.figures[i].name] = result.figures[i].value;
    }
    state.SetLabel(label_of(*job, result));
}

std::string processor() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
        if (line.rfind("model name", 0) == 0) {
            return line.substr(line.find(':') + 1);
        }
    }
    return "unknown processor";
}

} // namespace

void bench_google_run(const bench_job *jobs, size_t count, bench_run_fn *run, void *arg,
                      const char *json_path) {
    std::string program = "tickwheel-bench";
    std::string out = std::string("--benchmark_out=") + (json_path != nullptr ? json_path : "");
    char *arguments[] = {program.data(), out.data(), nullptr};
    int argument_count = 2;
    benchmark::Initialize(&argument_count, arguments);
    benchmark::AddCustomContext("processor", processor());
    benchmark::AddCustomContext("build", BENCH_BUILD);
    benchmark::AddCustomContext("tickwheel", tkw_version());

    for (const bench_job *job = jobs; job != jobs + count; job++) {
        const std::string name = std::string(job->row->name) + "/" + job->contender->name + "/" +
                                 std::to_string(job->timers);
#ifndef __clang_analyzer__ // it cannot see that the library keeps what it registers
        benchmark::RegisterBenchmark(name.c_str(), measure, job, run, arg)
            ->Iterations(1)
            ->UseManualTime();
#else
        (void)measure, (void)run, (void)arg;
#endif
    }
    Silent display;
    benchmark::RunSpecifiedBenchmarks(&display);
    benchmark::Shutdown();
}
