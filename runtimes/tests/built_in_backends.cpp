#include "runtimes/tests/fixture.hpp"

std::vector<unpark::testing::Backend> unpark::testing::backends_under_test() {
    std::vector<Backend> backends;
    for (const std::string_view name : backend_names()) {
        backends.push_back(
            {std::string(name), [name](const Limits& limits) { return make_driver(name, limits); }});
    }
    return backends;
}
