//! The grammar of the command line: the commands of the catalog, the local ones, and the options of all.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Subcommand};

use super::{desktops, models, person, selftest, setup};
use crate::catalog;
use crate::commands::definition::{definitions, examples};
use crate::ipc::options::Options;

const OVERVIEW: &str = "The loop:
  offhand launch mousepad          start an app, or find one with `offhand windows`
  offhand snapshot                 see its elements, each with a ref such as @e12
  offhand type e3 'Hello'          act on a ref, or on a name
  offhand menu 'File > Save'       each reply says what changed

`offhand COMMAND --help` has examples.";

/// The commands that the service does not run.
#[derive(Subcommand)]
pub(super) enum Local {
    /// Try each kind of action on a form of offhand's own, and write a report of what works
    #[command(after_help = examples(selftest::EXAMPLES))]
    Selftest(selftest::Selftest),
    #[command(flatten)]
    Control(person::Control),
    /// Stop the service of this desktop
    #[command(after_help = examples(&["stop"]))]
    Stop,
    /// Start, stop, list and use private desktops, which need no screen
    #[command(subcommand, after_help = examples(desktops::EXAMPLES))]
    Desktop(desktops::DesktopCommand),
    /// Serve the commands as MCP tools on standard input and output
    #[command(after_help = examples(&["mcp", "mcp --desktop work --no-images"]))]
    Mcp {
        /// Never return an image, for a model that takes only text
        #[arg(long)]
        no_images: bool,
    },
    /// Register the MCP server, and the skill, with a client
    #[command(after_help = examples(setup::EXAMPLES))]
    Setup(setup::Setup),
    /// Get the models that read text from pixels
    #[command(subcommand, after_help = examples(models::EXAMPLES))]
    Models(models::ModelsCommand),
    /// Print the skill that teaches an agent the command line
    #[command(after_help = examples(&["skill"]))]
    Skill,
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = examples(&["completions bash"]))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(hide = true)]
    Man,
    /// Close the apps of a private desktop and stop it, once standard input closes
    #[command(hide = true)]
    Keeper { name: String },
    /// Serve the Python or TypeScript library on standard input and output
    #[command(hide = true)]
    Bridge {
        /// Work on a new private desktop, which ends when standard input closes
        #[arg(long)]
        private: bool,
        #[command(flatten)]
        setup: desktops::Setup,
    },
    /// Print the commands, replies and errors that the libraries are generated from
    #[command(hide = true)]
    ApiSchema,
    /// Run the service in this process
    #[command(hide = true)]
    Serve,
    /// Print the JSON Schema of a profile
    #[command(hide = true)]
    ProfileSchema,
    /// Draw the overlay for a service
    #[command(hide = true)]
    Overlay,
    /// Release held keys should the service crash
    #[command(hide = true)]
    Guardian,
    /// Say for each control on standard input why it needs confirmation, if it does
    #[command(hide = true)]
    Judge,
    /// Ask the person for a service
    #[command(hide = true)]
    Prompt,
}

pub(super) fn definition() -> clap::Command {
    let root = clap::Command::new("offhand").subcommands(definitions(catalog::entries()));
    with_options(Local::augment_subcommands(root))
}

/// Defining every command takes longer than most take to run, so those that a line names are tried alone first.
pub(super) fn parse(args: &[OsString]) -> Result<ArgMatches, clap::Error> {
    let named = catalog::entries().filter(|entry| args.iter().any(|arg| arg == entry.name));
    let alone = with_options(clap::Command::new("offhand").subcommands(definitions(named))).try_get_matches_from(args);
    alone.or_else(|_| definition().try_get_matches_from(args))
}

fn with_options(root: clap::Command) -> clap::Command {
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print one JSON object");
    let desktop = Arg::new("desktop")
        .long("desktop")
        .value_name("NAME")
        .env("OFFHAND_DESKTOP")
        .help("Work on this private desktop");
    let profile = Arg::new("profile")
        .long("profile")
        .value_name("NAME|FILE")
        .help("Narrow the profile in force; with start, set it");
    let verbose = Arg::new("verbose")
        .long("verbose")
        .action(ArgAction::SetTrue)
        .help("Print the diagnostic log to standard error");
    Options::augment_args(root.next_help_heading("Options of every command"))
        .args([json, desktop, profile, verbose].map(|arg| arg.global(true)))
        .about("Read and operate desktop apps while the person keeps their mouse and keyboard")
        .long_about(None)
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(OVERVIEW)
        .arg_required_else_help(true)
        .subcommand_required(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The command lines in a page's blocks of code.
    fn lines_in(page: &str) -> impl Iterator<Item = &str> {
        let code = page.split("```").skip(1).step_by(2).flat_map(str::lines);
        code.filter_map(|line| line.trim_start_matches("$ ").strip_prefix("offhand "))
            .filter_map(|line| line.split(" <").next()?.split(" > ~").next())
    }

    #[test]
    fn the_examples_of_the_skill_and_the_manual_parse() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let manual = std::fs::read_dir(root.join("docs")).unwrap().map(|page| page.unwrap().path());
        let pages =
            manual.chain([root.join("README.md")]).filter(|page| page.extension().is_some_and(|kind| kind == "md"));
        // Some flags exist only on Windows.
        let pages = pages.filter(|page| cfg!(windows) || !page.ends_with("windows.md"));
        let pages: Vec<String> =
            pages.map(|page| std::fs::read_to_string(page).unwrap()).chain([setup::SKILL.into()]).collect();
        let lines: Vec<&str> = pages.iter().flat_map(|page| lines_in(page)).collect();
        assert!(lines.len() > 30, "{lines:?}");
        for line in lines {
            let parsed = definition().try_get_matches_from(shlex::split(&format!("offhand {line}")).unwrap());
            assert!(parsed.is_ok(), "{line}");
        }
    }

    #[test]
    fn the_skill_is_short() {
        // Prose has over four bytes a token, and this text's code and tables bring it to about 3.7.
        assert!(setup::SKILL.len() < 4800, "{} bytes", setup::SKILL.len());
    }

    #[test]
    fn every_example_parses() {
        definition().debug_assert();
        for line in catalog::entries()
            .flat_map(|entry| entry.examples)
            .chain(desktops::EXAMPLES)
            .chain(setup::EXAMPLES)
            .chain(models::EXAMPLES)
            .chain(selftest::EXAMPLES)
        {
            let words = shlex::split(&format!("offhand {line}")).unwrap();
            assert!(definition().try_get_matches_from(words).is_ok(), "{line}");
        }
    }
}
