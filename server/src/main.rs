//! The `pinion` binary: the server, and the commands that talk to one.

#![recursion_limit = "256"]

mod admin;
mod api;
mod assets;
mod demo;
mod listen;
mod memory;
mod observe;
mod protocols;
mod serve;
mod settings;
mod single_sign_on;
mod storage;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use pinion_cli::{Context, Globals};
use pinion_model::{Error, Result};

/// Version artifacts by their content, pin them in environments, and promote them
#[derive(Parser)]
#[command(name = "pinion", version, max_term_width = 110)]
#[command(
    after_help = "Commands find their server in PINION_URL and PINION_TOKEN, else in what `pinion login` saved.\n\
    Exit status: 0 done, 1 failed, 2 usage, 3 refused, 4 waiting as a request."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Client(pinion_cli::Command),
    /// Run the server
    Serve(Box<serve::Serve>),
    /// Work on an installation directly, as whoever holds its data
    #[command(subcommand)]
    Admin(admin::Admin),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
}

fn main() -> ExitCode {
    // Only the command that is run has its options defined, which is much of a short run's time.
    let mut program = Arguments::command();
    let matches = program.get_matches_mut();
    let settings = settings::arguments(&mut program, &matches);
    let Arguments { command, globals } = match &settings {
        Ok(settings) if !settings.is_empty() => Arguments::parse_from(std::env::args_os().chain(settings.clone())),
        _ => Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
    };
    let context = Context::from(globals);
    context.finish(settings.and_then(|_| command.run(&context)))
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Client(command) => command.run(context),
            Self::Serve(serve) => block_on(serve.run(context.output)),
            Self::Admin(admin) => block_on(admin.run(context)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "pinion", &mut script);
                context.output.result(&String::from_utf8_lossy(&script), |script| script.to_string())
            }
            Self::Man { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Arguments::command(), &folder))
                .map_err(|cause| Error::io(&folder, cause)),
        }
    }
}

/// Client commands start no runtime, which would only cost them time.
fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    memory::give_back_promptly();
    tokio::runtime::Runtime::new().map_err(Error::internal)?.block_on(work)
}
