#include "harness/workloads/builder.hpp"

namespace harness {
namespace {

unpark::WaitPolicy wait_policy_of(Policy policy) {
    if (policy == Policy::latency) return unpark::WaitPolicy::latency;
    if (policy == Policy::efficiency) return unpark::WaitPolicy::efficiency;
    return unpark::WaitPolicy::balanced;
}

}  // namespace

unpark::Builder builder_for(const std::string& driver, const Params& params) {
    auto builder = params.threads == 1 ? unpark::Builder::current_thread()
                                       : unpark::Builder::multi_thread().workers(params.threads);
    return builder.backend(driver)
        .wait_policy(wait_policy_of(params.policy))
        .latency_budget(params.latency_budget)
        .trace(params.recorder);
}

}  // namespace harness
