#include "harness/report/output_file.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstring>
#include <random>

#include "harness/plan/input_error.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {
namespace {

namespace fs = std::filesystem;

/// A new file, which is removed again unless it is renamed first.
class Draft {
public:
    explicit Draft(const fs::path& folder)
        : path_(folder / fmt::format(".unpark-{:08x}.tmp", std::random_device{}())),
          file_(checked(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), "create")) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() { ::unlink(path_.c_str()); }

    [[nodiscard]] int descriptor() const { return file_.get(); }

    void publish(std::string_view text, const fs::path& path, bool replace) const {
        write_all(file_.get(), text);
        checked(::fsync(file_.get()), "sync");
        if (!replace && fs::exists(path)) throw std::system_error(EEXIST, std::generic_category(), "rename");
        fs::rename(path_, path);
    }

private:
    fs::path path_;
    Descriptor file_;
};

}  // namespace

OutputFile::OutputFile(const std::string& path, bool replace, std::size_t expected_bytes)
    : path_(path), replace_(replace) {
    if (is_standard_output()) return;
    try {
        if (fs::is_directory(path_) || !path_.has_filename())
            throw InputError("--out '{}' is not a file's name", path);
        is_stream_ = fs::is_character_file(path_) || fs::is_fifo(path_);
        if (is_stream_) return;
        if (fs::exists(path_) && !replace) throw InputError("{} exists; add --force to replace it", path);
        path_ = fs::weakly_canonical(fs::absolute(path_));
        if (!fs::exists(path_.parent_path()))
            throw InputError("cannot write {}: its folder does not exist", path);
        const Draft trial(path_.parent_path());
        const int error = ::posix_fallocate(trial.descriptor(), 0, static_cast<off_t>(expected_bytes));
        if (error != 0) throw std::system_error(error, std::generic_category());
    } catch (const std::system_error& error) {
        throw InputError("cannot write {}: {}", path, error.code().message());
    }
}

void OutputFile::write_in_place(std::string_view text) const {
    if (is_standard_output()) return write_all(STDOUT_FILENO, text);
    if (!is_stream_) return Draft(path_.parent_path()).publish(text, path_, replace_);
    const Descriptor stream(checked(::open(path_.c_str(), O_WRONLY | O_CLOEXEC), "open"));
    write_all(stream.get(), text);
}

void OutputFile::write(std::string_view text) const {
    try {
        write_in_place(text);
    } catch (const std::system_error& error) {
        const std::string failure =
            fmt::format("cannot write {}: {}", path_.string(), error.code().message());
        fs::path rescue;
        try {
            rescue = fs::temp_directory_path() / fmt::format("unpark-{:08x}.json", std::random_device{}());
            Draft(rescue.parent_path()).publish(text, rescue, false);
        } catch (const std::system_error&) {
            throw std::runtime_error(failure);
        }
        throw std::runtime_error(fmt::format("{}; it is in {} instead", failure, rescue.string()));
    }
}

}  // namespace harness
