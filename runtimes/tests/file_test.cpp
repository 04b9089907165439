#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Files);

TEST_P(Files, AreWrittenAndReadAtOffsets) {
    const TemporaryDirectory directory;
    const File file = run(File::open(directory / "a", O_RDWR | O_CREAT, 0600)).value();
    EXPECT_NE(::fcntl(file.native_handle(), F_GETFD) & FD_CLOEXEC, 0);
    std::string written = pattern(300'000);
    EXPECT_EQ(run(file.write_all_at(bytes_of(written), 3)).value(), written.size());
    EXPECT_TRUE(run(file.sync()));
    ::posix_fadvise(file.native_handle(), 0, 0, POSIX_FADV_DONTNEED);

    for (const char* cache : {"cold", "warm"}) {
        std::string room(400'000, 'x');
        room.resize(run(file.read_at(bytes_of(room), 0)).value());
        EXPECT_TRUE(room == std::string(3, '\0') + written) << cache;
    }
    EXPECT_EQ(run(file.read_at(bytes_of(written), 1 << 20)).value(), 0U);

    const FileStatus status = run(file.status()).value();
    EXPECT_EQ(status.size, 300'003U);
    EXPECT_EQ(status.mode, S_IFREG | 0600U);
    EXPECT_LT(std::chrono::abs(std::chrono::system_clock::now() - status.modified), 1h);
}

TEST_P(Files, TakeOffsetsAboveFourGibibytes) {
    const TemporaryDirectory directory;
    const File file = run(File::open(directory / "sparse", O_RDWR | O_CREAT)).value();
    constexpr std::uint64_t far = (std::uint64_t{5} << 30U) + 1;
    std::string bytes = "hello";
    run(file.write_all_at(bytes_of(bytes), far)).value();
    EXPECT_EQ(run(file.status()).value().size, far + 5);
    EXPECT_EQ(run(file.read_at(bytes_of(bytes), far + 1)).value(), 4U);
    EXPECT_EQ(bytes, "elloo");
    EXPECT_EQ(run(file.read_at(bytes_of(bytes), UINT64_MAX)).error(), std::errc::invalid_argument);
    EXPECT_EQ(run(file.write_all_at(bytes_of(bytes), UINT64_MAX)).error, std::errc::invalid_argument);
}

TEST_P(Files, AreRenamedListedAndRemoved) {
    using Names = std::vector<std::string>;
    const TemporaryDirectory directory;
    run(File::open(directory / "b", O_WRONLY | O_CREAT)).value();
    std::filesystem::create_directory(directory / "folder");
    EXPECT_TRUE(run(rename_file(directory / "b", directory / "한글 a")));
    EXPECT_EQ(run(list_directory(directory / "")).value(), Names({"folder", "한글 a"}));
    EXPECT_TRUE(run(file_status(directory / "folder")).value().is_directory());
    EXPECT_EQ(run(remove_file(directory / "")).error(), std::errc::directory_not_empty);
    EXPECT_TRUE(run(remove_file(directory / "folder")));
    EXPECT_TRUE(run(remove_file(directory / "한글 a")));
    EXPECT_EQ(run(list_directory(directory / "")).value(), Names());
}

TEST_P(Files, GiveTheKernelsErrors) {
    const TemporaryDirectory directory;
    const std::string missing = directory / "missing";
    for (const Error& error :
         {run(File::open(missing)).error(), run(file_status(missing)).error(),
          run(rename_file(missing, missing + "2")).error(), run(remove_file(missing)).error(),
          run(list_directory(missing)).error(), run(file_status("")).error()}) {
        EXPECT_EQ(error, std::errc::no_such_file_or_directory);
    }
    EXPECT_EQ(run(File::open(missing + '\0' + "x", O_WRONLY | O_CREAT)).error(), std::errc::invalid_argument);

    std::string bytes = "x";
    const File folder = run(File::open(directory / "")).value();
    EXPECT_EQ(run(folder.read_at(bytes_of(bytes), 0)).error(), std::errc::is_a_directory);
    EXPECT_EQ(run(folder.write_all_at(bytes_of(bytes), 0)).error, std::errc::bad_file_descriptor);
    EXPECT_EQ(run(File().read_at(bytes_of(bytes), 0)).error(), std::errc::bad_file_descriptor);
    const File full = run(File::open("/dev/full", O_WRONLY)).value();
    EXPECT_EQ(run(full.write_all_at(bytes_of(bytes), 0)).error, std::errc::no_space_on_device);
}

TEST_P(Files, ServeManyTasksAtOnce) {
    constexpr std::size_t block = 1000;
    const TemporaryDirectory directory;
    const File file = run(File::open(directory / "a", O_RDWR | O_CREAT)).value();
    std::string written = pattern(100 * block);
    std::vector<JoinHandle<Transfer>> writers;
    for (std::size_t at = 0; at < written.size(); at += block) {
        writers.push_back(runtime().spawn(file.write_all_at(bytes_of(written).subspan(at, block), at)));
    }
    for (auto& writer : writers) EXPECT_EQ(run(writer).value(), block);
    std::string room(written.size(), '\0');
    run(file.read_at(bytes_of(room), 0)).value();
    EXPECT_TRUE(room == written);
}

TEST_P(Files, InUseAtShutdownAreWaitedFor) {
    const TemporaryDirectory directory;
    std::atomic<int> rounds = 0;
    const auto churn = [&](std::string path) -> Task<> {
        for (std::string bytes(10'000, 'x');; ++rounds) {
            const Result<File> file = co_await File::open(path, O_RDWR | O_CREAT);
            co_await file.value().write_all_at(bytes_of(bytes), 0);
            co_await file->read_at(bytes_of(bytes), 0);
        }
    };
    std::vector<JoinHandle<>> tasks;
    for (const char* name : {"a", "b", "c", "d"}) tasks.push_back(runtime().spawn(churn(directory / name)));
    run(until(rounds, 20));
    runtime().shutdown();
    for (JoinHandle<>& task : tasks) EXPECT_THROW(task.get(), Cancelled);
}

}  // namespace
}  // namespace unpark::testing
