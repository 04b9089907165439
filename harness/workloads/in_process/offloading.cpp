#include <array>
#include <span>
#include <thread>
#include <vector>

#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/in_process/hosted.hpp"
#include "unpark/blocking.hpp"
#include "unpark/file.hpp"

namespace harness::on_runtime {
namespace {

using namespace definition;
using unpark::Task;

struct Pool {
    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t jobs = groups(operations, 1);
        std::uint64_t sum = 0;
        for (std::uint64_t number = 0; number < jobs; ++number) {
            auto job = unpark::run_blocking(pool_job, number, std::this_thread::get_id());
            const std::uint64_t result = co_await job;
            sum += result;
        }
        check_sum(sum, jobs);
        co_return jobs;
    }
};

class FileReads {
public:
    Task<> set_up() {
        auto opening = unpark::File::open(contents_.path());
        auto opened = co_await opening;
        file_ = std::move(opened).value();
        while (readers_.size() < file_readers) readers_.push_back({Random(input_seed + readers_.size())});
    }

    Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t each = groups(operations, file_readers);
        std::vector<unpark::JoinHandle<>> tasks;
        for (Reader& reader : readers_) tasks.push_back(unpark::spawn(read_blocks(reader, each)));
        for (auto& task : tasks) co_await task;
        co_return (each * file_readers);
    }

private:
    struct Reader {
        Random random;
        std::array<std::byte, file_block_bytes> block{};
    };

    Task<> read_blocks(Reader& reader, std::uint64_t count) const {
        for (std::uint64_t done = 0; done < count; ++done) {
            const std::uint64_t offset = TestFile::random_offset(reader.random);
            const auto size = co_await file_.read_at(reader.block, offset);
            TestFile::check(std::span(reader.block).first(size.value()), offset);
        }
    }

    TestFile contents_;
    unpark::File file_;
    std::vector<Reader> readers_;
};

}  // namespace

std::unique_ptr<InProcess> make_pool(unpark::Runtime runtime) { return host<Pool>(std::move(runtime)); }
std::unique_ptr<InProcess> make_file(unpark::Runtime runtime) { return host<FileReads>(std::move(runtime)); }

}  // namespace harness::on_runtime
