#include "client/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

const Parameter& Meant(const Parameter& first, const Command& command) {
  for (const Parameter& other : command.parameters) {
    if (other.name == first.name && other.is_meant && other.is_meant()) return other;
  }
  return first;
}

// CLI11 assigns in the order of declaration, so PROBLEM is known by the time of its options.
void Declare(const Parameter& parameter, const Command& command, CLI::App& app) {
  if (app.get_option_no_throw(parameter.name) != nullptr) return;
  const auto assign = [&parameter, &command, &app](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      if (text.starts_with("--") && app.get_option_no_throw(text) != nullptr) {
        throw CLI::ValidationError(parameter.name, "needs a value before " + text);
      }
      if (const absl::Status status = Assign(Meant(parameter, command), text); !status.ok()) {
        throw CLI::ValidationError(parameter.name, std::string(status.message()));
      }
    }
    return true;
  };
  CLI::Option* option = app.add_option(parameter.name, assign)->required(parameter.required);
  if (std::holds_alternative<bool*>(parameter.slot)) option->expected(0)->disable_flag_override();
  if (std::holds_alternative<bool*>(parameter.slot) ||
      std::holds_alternative<std::vector<double>*>(parameter.slot) ||
      std::holds_alternative<std::vector<std::string>*>(parameter.slot)) {
    option->take_all();
  }
}

void Declare(const Command& command, CLI::App& app) {
  // Unknown words are kept for UnknownWord, which can say more about them.
  app.allow_extras()->require_subcommand(0, 1);
  for (const Parameter& parameter : command.parameters) Declare(parameter, command, app);
  for (const Command& subcommand : command.subcommands) {
    Declare(subcommand, *app.add_subcommand(std::string(subcommand.name)));
  }
}

Invocation Innermost(const Command& root, const CLI::App& root_app) {
  Invocation invocation{.command = &root, .path = std::string(root.name)};
  for (const CLI::App* app = &root_app; !app->get_subcommands().empty();) {
    app = app->get_subcommands().front();
    const std::vector<Command>& commands = invocation.command->subcommands;
    invocation.command = &*std::find_if(commands.begin(), commands.end(), [&](const Command& c) {
      return c.name == app->get_name();
    });
    invocation.path += ' ' + app->get_name();
  }
  return invocation;
}

std::string UnknownWord(const Command& command, const std::string& word) {
  std::vector<std::string_view> known;
  if (word.starts_with('-')) {
    for (const Parameter& parameter : command.parameters) {
      known.push_back(std::string_view(parameter.name).substr(parameter.name.find(',') + 1));
    }
    const std::string flag = word.substr(0, word.find('='));
    return fmt::format("there is no option {}{}", flag, Suggestion(flag, known));
  }
  if (command.subcommands.empty()) {
    return fmt::format("{} is one argument too many (a list takes commas and no spaces)",
                       Quoted(word));
  }
  for (const Command& subcommand : command.subcommands) known.push_back(subcommand.name);
  return fmt::format("there is no command {}{}", Quoted(word), Suggestion(word, known));
}

// The arguments as CLI11 takes them. `nadir help solve` means `nadir solve --help`.
std::vector<std::string> ReversedWords(int argc, const char* const* argv) {
  std::vector<std::string> words;
  for (int k = argc - 1; k > 0; --k) {
    std::string word = argv[k];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      word.pop_back();  // CLI11 would take the next word as the value of "--key=".
      words.emplace_back();
    }
    words.push_back(std::move(word));
  }
  if (!words.empty() && words.back() == "help") {
    words.pop_back();
    words.insert(words.begin(), "--help");
  }
  return words;
}

std::string Reworded(const CLI::ArgumentMismatch& error) {
  const std::string_view message = error.what();
  const std::string_view flag = message.substr(0, message.find_first_of(": "));
  if (message.ends_with("missing")) return fmt::format("{}: needs a value", flag);
  if (message.ends_with("override")) return fmt::format("--{}: takes no value", flag);
  return fmt::format("{}: is given more than once", flag);
}

}  // namespace

absl::StatusOr<Invocation> Parse(const Command& root, int argc, const char* const* argv) {
  CLI::App app;
  app.set_version_flag("--version", NADIR_VERSION);
  Declare(root, app);
  bool wants_help = false;
  std::string complaint;
  try {
    app.parse(ReversedWords(argc, argv));
  } catch (const CLI::CallForHelp&) {
    wants_help = true;
  } catch (const CLI::CallForVersion&) {
    return Invocation{.command = &root, .wants_version = true};
  } catch (const CLI::ArgumentMismatch& error) {
    complaint = Reworded(error);
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  Invocation invocation = Innermost(root, app);
  invocation.wants_help = wants_help;
  if (wants_help) return invocation;

  std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  std::erase(unknown, "--");
  if (!unknown.empty()) complaint = UnknownWord(*invocation.command, unknown.front());
  if (!complaint.empty()) return Invalid("{}; see `{} --help`", complaint, invocation.path);
  return invocation;
}

}  // namespace nadir::cli
