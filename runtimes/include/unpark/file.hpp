#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "unpark/detail/request.hpp"
#include "unpark/task.hpp"

namespace unpark {

struct FileStatus {
    std::uint64_t size = 0;
    mode_t mode = 0;  ///< Type and permissions, as in stat(2).
    std::chrono::system_clock::time_point modified;

    [[nodiscard]] bool is_directory() const { return S_ISDIR(mode); }
};

/// An open file. Any number of tasks, on any workers, may use it at once, and none is pinned by it.
/// Operations go to the ring on `uring`, and otherwise to the blocking pool, unless a read finds its bytes
/// cached. A cancel gives `operation_canceled` if the operation has not begun, and otherwise waits for its
/// result. Destroying the File closes it once its operations have ended.
class File {
public:
    File() = default;

    /// `flags` and `mode` are those of open(2). O_CLOEXEC is added.
    static Task<Result<File>> open(std::string path, int flags = O_RDONLY, mode_t mode = 0666);

    /// Fills `buffer`, unless the file ends first. Gives the count.
    Task<Result<std::size_t>> read_at(std::span<std::byte> buffer, std::uint64_t offset) const;
    /// Writes everything. After an error it tells how far it got.
    Task<Transfer> write_all_at(std::span<const std::byte> bytes, std::uint64_t offset) const;
    /// Waits until what was written is on the device.
    [[nodiscard]] Task<Result<>> sync() const;
    [[nodiscard]] Task<Result<FileStatus>> status() const;
    [[nodiscard]] int native_handle() const;

private:
    detail::OwnedDescriptor descriptor_;
};

/// Follows symbolic links.
Task<Result<FileStatus>> file_status(std::string path);
Task<Result<>> rename_file(std::string from, std::string to);
/// Removes a file or an empty directory.
Task<Result<>> remove_file(std::string path);
/// The names in a directory, sorted, without `.` and `..`. Always on the pool.
Task<Result<std::vector<std::string>>> list_directory(std::string path);

}  // namespace unpark
