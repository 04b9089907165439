#include "harness/runner/round.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/load/generator.hpp"
#include "harness/report/build_info.hpp"
#include "harness/runner/crew.hpp"
#include "harness/runner/placement.hpp"
#include "harness/runner/slo_search.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using Child = Crew::Child;

/// A child enforces the timeout itself, and knows the cause better, so the runner waits a little longer.
constexpr auto margin = 2s;

Host greet(Crew& crew, Child& child, const Job& job) {
    auto host = unpack<Host>(crew.await(child, "hello", job.timeout + margin));
    if (host.unpark_version != build_info.version) {
        throw std::runtime_error(fmt::format("{}: its unpark is version {}, not {}", child.role,
                                             host.unpark_version, build_info.version));
    }
    return host;
}

/// A server, unless the case names a running one, and its generators.
class NetworkRound {
public:
    NetworkRound(const Method& method, const Case& one, Job job) : job_(std::move(job)) {
        if (!one.target) server_ = &crew_.start("server", method.server_via);
        for (const Argv& launcher : method.client_via)
            generators_.push_back(&crew_.start("generator", launcher));
        if (generators_.empty()) generators_.push_back(&crew_.start("generator", {}));

        std::vector<Tenant> tenants;
        if (server_ != nullptr) tenants.push_back({greet(crew_, *server_, job_), job_.params.threads});
        for (Child* generator : generators_)
            tenants.push_back({greet(crew_, *generator, job_), job_.client_threads});
        if (server_ == nullptr) {
            // A server on this machine is likeliest to sit on the first CPUs.
            for (Tenant& tenant : tenants) std::ranges::reverse(tenant.host.cpus);
        }
        seat(tenants);
        job_.address = one.target ? *one.target : start_server(tenants);
    }

    Round measure(std::optional<double> rate, std::chrono::nanoseconds window) {
        try {
            return measure_window(rate, window);
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(explained(error.what()));
        }
    }

    [[nodiscard]] const Placement& placement() const { return placement_; }

private:
    void seat(const std::vector<Tenant>& tenants) {
        Seating seating = assign_cpus(tenants);
        placement_.shared_cpus = seating.shared;
        placement_.throttled = seating.throttled;
        generator_cpus_.assign(seating.cpus.end() - std::ssize(generators_), seating.cpus.end());
        for (const auto& cpus : generator_cpus_)
            placement_.client_cpus.insert(placement_.client_cpus.end(), cpus.begin(), cpus.end());
        if (server_ != nullptr) placement_.server_cpus = seating.cpus.front();
    }

    std::string start_server(std::span<const Tenant> tenants) {
        Job job = job_;
        job.cpus = placement_.server_cpus;
        if (job.address.empty() && job.params.transport != Transport::unix_socket) {
            job.address = choose_address(tenants.front().host, tenants.subspan(1));
        }
        Crew::send(*server_, {"serve", pack(job)});
        return crew_.await(*server_, "listening", job.timeout + margin);
    }

    void start_generators(std::optional<double> rate, std::chrono::nanoseconds window) {
        const Params& all = job_.params;
        for (std::size_t index = 0; index < generators_.size(); ++index) {
            Job job = job_;
            job.cpus = generator_cpus_[index];
            job.window = window;
            job.seed += index;
            job.params.connections = share_of(all.connections, generators_.size(), index);
            job.params.idle = share_of(all.idle, generators_.size(), index);
            if (rate)
                job.params.rate = *rate * static_cast<double>(job.params.connections) /
                                  static_cast<double>(all.connections);
            Crew::send(*generators_[index], {"load", pack(job)});
        }
    }

    std::string ask_server(const Message& order, std::string_view answer) {
        Crew::send(*server_, order);
        return crew_.await(*server_, answer, job_.timeout + margin);
    }

    Round measure_window(std::optional<double> rate, std::chrono::nanoseconds window) {
        start_generators(rate, window);
        // Connecting and warming up may each take the whole timeout.
        for (Child* generator : generators_) crew_.await(*generator, "warm", 2 * job_.timeout + margin);
        if (server_ != nullptr) ask_server({"open"}, "opened");
        for (Child* generator : generators_) Crew::send(*generator, {"go"});
        for (Child* generator : generators_)
            crew_.await(*generator, "closed", window + job_.timeout + margin);
        Round total;
        if (server_ != nullptr) total.server = unpack<Usage>(ask_server({"close"}, "usage"));
        for (Child* generator : generators_) Crew::send(*generator, {"finish"});
        for (Child* generator : generators_) {
            const auto part = unpack<LoadResult>(crew_.await(*generator, "result", job_.timeout + margin));
            merge_rounds(total, part);
            if (placement_.generator != "epoll") placement_.generator = part.driver;
        }
        return total;
    }

    /// A generator often notices first that the server has died, but only the server's side knows how.
    std::string explained(const std::string& failure) {
        if (server_ == nullptr || failure.starts_with(server_->role)) return failure;
        const auto death = crew_.last_failure(*server_);
        return death ? fmt::format("{} ({})", *death, failure) : failure;
    }

    Job job_;
    Crew crew_;
    Child* server_ = nullptr;
    std::vector<Child*> generators_;
    std::vector<std::vector<int>> generator_cpus_;
    Placement placement_;
};

Measured measure_in_process(const Method& method, const Job& job) {
    Crew crew;
    Child& worker = crew.start("workload", method.server_via);
    const Tenant tenant{greet(crew, worker, job), job.params.threads};
    const Seating seating = assign_cpus({&tenant, 1});
    Crew::send(worker, {"work", pack(job)});
    auto round = unpack<Round>(crew.await(worker, "result", 2 * job.window + job.timeout + margin));
    return {std::move(round), {tenant.host.cpus, {}, {}, seating.shared, seating.throttled}};
}

}  // namespace

Job job_for(const Group& group, const Case& one) {
    Job job;
    job.workload = group.workload->name;
    job.backend = one.backend;
    job.params = one.params;
    job.command = one.command;
    job.address = group.method.bind.value_or("");
    job.foreign = one.target || !one.command.empty();
    job.client_threads = group.method.client_threads;
    job.timeout = group.method.timeout;
    return job;
}

Measured measure_round(const Group& group, const Case& one, const RoundRequest& request) {
    Job job = job_for(group, one);
    job.params = request.params;
    job.seed = request.seed;
    job.window = request.window;
    job.count_syscalls = request.count_syscalls;
    if (!group.is_network()) return measure_in_process(group.method, job);

    NetworkRound network(group.method, one, job);
    Round round = network.measure(request.params.rate, request.window);
    if (request.search) {
        const auto probe = [&](double rate, std::chrono::nanoseconds window) {
            return network.measure(rate, window);
        };
        round.slo_probes = search_rate(*request.search, round, request.window, probe);
    }
    return {std::move(round), network.placement()};
}

}  // namespace harness
