#include "unpark/file.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "runtimes/core/scheduler.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/io/descriptor.hpp"
#include "unpark/blocking.hpp"

namespace unpark {
namespace {

namespace sys = detail::sys;
using detail::current;
using Kind = Operation::Kind;

/// One operation on a file or a path. Awaiting it runs it on the ring, or else on the pool.
class FileCall final : detail::Job {
public:
    FileCall(detail::Descriptor* file, Kind kind, const void* data, std::size_t size = 0,
             std::uint64_t offset = 0)
        : request(file, kind, data, size) {
        request.offset = offset;
        request.descriptor = file != nullptr ? file->number() : -1;
    }

    bool start(detail::TaskHeader& task) {
        if (current.worker->abilities.files || !current.worker->scheduler.options.io)
            return request.start(task);
        on_pool_ = request.kind != Kind::file_read || !read_if_cached();
        return !on_pool_ || Job::start(task);
    }

    Result<std::size_t> finish() {
        if (on_pool_ && !Job::finish()) return detail::cut_short();
        if (request.result < 0) return request.error();
        return static_cast<std::size_t>(std::exchange(request.result, -1));
    }

    /// Prepares to transfer the rest.
    void skip(std::size_t count) {
        request.data = static_cast<std::byte*>(request.data) + count;
        request.size -= count;
        request.offset += count;
    }

    detail::Request request;

private:
    void run() noexcept override { request.attempt(); }

    bool read_if_cached() {
        const iovec bytes{request.data, sys::transfer_size(request.size)};
        request.result = sys::call("preadv2", ::preadv2, request.descriptor, &bytes, 1,
                                   static_cast<off_t>(request.offset), RWF_NOWAIT);
        // Linux 5.9 and 5.10 can return 0 here before the end of the file (see readv(2)), so the pool
        // confirms it.
        return request.result > 0;
    }

    bool on_pool_ = false;
};

bool is_bad_path(const std::string& path) { return path.find('\0') != std::string::npos; }

/// An offset of -1 would mean the file's own position, to the ring and to preadv2.
bool is_bad_offset(std::uint64_t offset) { return offset > std::numeric_limits<off_t>::max(); }

Task<Result<>> run_on_path(Kind kind, std::string path, std::string second_path = "", int flags = 0) {
    if (is_bad_path(path) || is_bad_path(second_path)) co_return errno_error(EINVAL);
    FileCall call(nullptr, kind, path.c_str(), static_cast<std::size_t>(flags));
    call.request.extra = second_path.data();
    const Result<std::size_t> done = co_await call;
    if (!done) co_return done.error();
    co_return Result<>();
}

Task<Result<FileStatus>> status_of(detail::Descriptor* file, std::string path, int flags) {
    if (is_bad_path(path)) co_return errno_error(EINVAL);
    struct statx status{};
    FileCall call(file, Kind::file_stat, path.c_str(), static_cast<std::size_t>(flags));
    if (flags == 0) call.request.descriptor = AT_FDCWD;
    call.request.extra = &status;
    const Result<std::size_t> done = co_await call;
    if (!done) co_return done.error();
    const auto modified =
        std::chrono::seconds(status.stx_mtime.tv_sec) + std::chrono::nanoseconds(status.stx_mtime.tv_nsec);
    co_return FileStatus{status.stx_size, status.stx_mode, std::chrono::system_clock::time_point(modified)};
}

Result<std::vector<std::string>> read_directory(const std::string& path) {
    if (is_bad_path(path)) return errno_error(EINVAL);
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    if (error) return errno_error(error.value());
    std::ranges::sort(names);
    return names;
}

}  // namespace

Task<Result<File>> File::open(std::string path, int flags, mode_t mode) {
    if (is_bad_path(path)) co_return errno_error(EINVAL);
    FileCall call(nullptr, Kind::file_open, path.c_str(), static_cast<std::size_t>(flags | O_CLOEXEC), mode);
    const Result<std::size_t> opened = co_await call;
    if (!opened) co_return opened.error();
    File file;
    file.descriptor_.reset(new detail::Descriptor(static_cast<int>(*opened), DescriptorKind::file));
    co_return file;
}

Task<Result<std::size_t>> File::read_at(std::span<std::byte> buffer, std::uint64_t offset) const {
    if (is_bad_offset(offset)) co_return errno_error(EINVAL);
    FileCall call(descriptor_.get(), Kind::file_read, buffer.data(), buffer.size(), offset);
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const Result<std::size_t> count = co_await call;
        if (!count) co_return count;
        if (*count == 0) break;
        filled += *count;
        call.skip(*count);
    }
    co_return filled;
}

Task<Transfer> File::write_all_at(std::span<const std::byte> bytes, std::uint64_t offset) const {
    if (is_bad_offset(offset)) co_return Transfer{0, errno_error(EINVAL)};
    FileCall call(descriptor_.get(), Kind::file_write, bytes.data(), bytes.size(), offset);
    Transfer transfer;
    while (transfer.bytes < bytes.size()) {
        if (transfer.bytes != 0 && current.task->is_cancelled())
            co_return Transfer{transfer.bytes, detail::cut_short()};
        const Result<std::size_t> count = co_await call;
        if (!count) co_return Transfer{transfer.bytes, count.error()};
        transfer.bytes += *count;
        call.skip(*count);
    }
    co_return transfer;
}

Task<Result<>> File::sync() const {
    FileCall call(descriptor_.get(), Kind::file_sync, nullptr);
    const Result<std::size_t> done = co_await call;
    if (!done) co_return done.error();
    co_return Result<>();
}

Task<Result<FileStatus>> File::status() const { return status_of(descriptor_.get(), "", AT_EMPTY_PATH); }

int File::native_handle() const { return descriptor_ ? descriptor_->number() : -1; }

Task<Result<FileStatus>> file_status(std::string path) { return status_of(nullptr, std::move(path), 0); }

Task<Result<>> rename_file(std::string from, std::string to) {
    return run_on_path(Kind::file_rename, std::move(from), std::move(to));
}

Task<Result<>> remove_file(std::string path) {
    Task<Result<>> as_file = run_on_path(Kind::file_remove, path);
    const Result<> removed = co_await as_file;
    if (removed.error() != std::errc::is_a_directory) co_return removed;
    Task<Result<>> as_directory = run_on_path(Kind::file_remove, path, "", AT_REMOVEDIR);
    co_return co_await as_directory;
}

Task<Result<std::vector<std::string>>> list_directory(std::string path) {
    return run_blocking(read_directory, std::move(path));
}

}  // namespace unpark
