#include "harness/workloads/in_process/on_runtime.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "harness/workloads/builder.hpp"
#include "harness/workloads/in_process/hosted.hpp"

namespace harness {

std::unique_ptr<InProcess> make_runtime_workload(const std::string& driver, const Workload& workload,
                                                 const Params& params) {
    using namespace on_runtime;
    static const std::map<std::string_view, Make*> makers{
        {"spawn", make_spawn},         {"yield", make_yield}, {"channel", make_channel},
        {"fork-join", make_fork_join}, {"wake", make_wake},   {"timer-reset", make_timer_reset},
        {"sleep", make_sleep},         {"pool", make_pool},   {"file", make_file},
        {"idle", make_idle},
    };
    const auto maker = makers.find(workload.name);
    if (maker == makers.end()) {
        throw std::invalid_argument(fmt::format("{} is not an in-process workload", workload.name));
    }
    auto runtime = builder_for(driver, params).build();
    if (!runtime)
        throw std::runtime_error(fmt::format("cannot start {}: {}", driver, runtime.error().message()));
    return maker->second(std::move(*runtime));
}

}  // namespace harness
