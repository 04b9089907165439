#pragma once

// A subcommand is a file with a function that returns its Command, and a line in main.cpp's list.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/plan/exit_status.hpp"
#include "harness/plan/options.hpp"
#include "harness/report/gate.hpp"

namespace harness::cli {

/// One line of a command's `--help`.
struct Flag {
    std::string name;
    std::string placeholder;  ///< Empty for a switch.
    std::string help;
    std::string section = "Options";
};

/// What was typed. Its methods throw InputError.
struct Arguments {
    std::vector<std::string> words;
    std::map<std::string, std::vector<std::string>> flags;

    [[nodiscard]] bool has(const std::string& name) const { return flags.contains(name); }
    /// Of a flag that may be given once.
    [[nodiscard]] std::optional<std::string> value(const std::string& name) const;
    /// The flags that came from with_case_flags(), checked, with the words as workloads.
    [[nodiscard]] Settings settings() const;
    /// The flags that came from with_gate_flags().
    [[nodiscard]] std::optional<Gate> gate() const;
};

/// A subcommand.
struct Command {
    std::string name;
    std::string summary;
    std::string words;  ///< As in `OLD NEW`. Words in brackets, as in `[WORKLOAD...]`, may be any number.
    std::vector<Flag> flags;
    std::vector<std::string> examples;
    int (*run)(const Arguments&) = nullptr;  ///< Returns the exit status.
};

/// Adds the options that are named, or whose section is: "Load", "threads".
std::vector<Flag> with_case_flags(const std::vector<std::string>& names, std::vector<Flag> others);
/// Adds `--fail-if-slower` and `--metric`.
std::vector<Flag> with_gate_flags(std::vector<Flag> others);

/// To standard output. Throws if that fails, as on a full disk.
void print(std::string_view text);
/// One line to standard error, after the program's name.
void complain(std::string_view text);

Command list_command();
Command run_command();
Command load_command();
Command serve_command();
Command trace_command();
Command show_command();
Command compare_command();

}  // namespace harness::cli
