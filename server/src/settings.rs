//! The file of settings. Each stands in for the long option of its name, unless that or its variable is given.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{ArgMatches, Command, parser::ValueSource};
use pinion_model::{Error, Result};
use toml::{Table, Value};

/// The further arguments that the file named by `--config` stands for.
pub fn arguments(program: &mut Command, matches: &ArgMatches) -> Result<Vec<OsString>> {
    let path = Vec::from_iter(std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand()));
    let given = path.last().map_or(matches, |(_, given)| given);
    let Ok(Some(file)) = given.try_get_one::<PathBuf>("config") else { return Ok(Vec::new()) };
    program.build();
    let command = path.iter().fold(&*program, |outer, (name, _)| outer.find_subcommand(name).unwrap_or(outer));
    let bytes = std::fs::read(file).map_err(|cause| Error::io(file, cause))?;
    let serve = program.find_subcommand("serve").unwrap_or(command);
    let known = Vec::from_iter(
        serve
            .get_arguments()
            .filter_map(|it| it.get_long())
            .filter(|it| !["config", "demo", "help", "json", "project"].contains(it)),
    );

    let mut arguments = Vec::new();
    for (key, value) in parse(&bytes).map_err(|error| error.within(file.display()))? {
        let fault = |what: String, remedy: String| Error::invalid(what).remedy(remedy).within(file.display());
        let name = key.trim().to_lowercase().replace('_', "-");
        if !known.contains(&&*name) {
            return Err(fault(format!("There is no setting {key:?}."), format!("Use one of {}.", known.join(", "))));
        }
        let Some(option) = command.get_arguments().find(|it| it.get_long() == Some(&name)) else { continue };
        if given.value_source(option.get_id().as_str()).is_some_and(|it| it != ValueSource::DefaultValue) {
            continue;
        }
        for value in if let Value::Array(values) = value { values } else { vec![value] } {
            let Value::String(text) = value else {
                return Err(fault(format!("{key} is not text."), format!("Write it like {name} = \"…\".")));
            };
            // A service and its operator start in different folders, and must mean the same files.
            let is_path =
                option.get_value_names().is_some_and(|names| names.iter().any(|it| it == "DIR" || it == "FILE"));
            if is_path && text.trim().starts_with('~') {
                return Err(fault(
                    format!("{key} starts with ~, which only a shell expands."),
                    "Write the whole path.".into(),
                ));
            }
            let mut argument = OsString::from(format!("--{name}="));
            argument.push(if is_path {
                file.with_file_name("").join(text.trim())
            } else {
                Path::new(text.trim()).into()
            });
            arguments.push(argument);
        }
    }
    Ok(arguments)
}

/// The error as a whole would quote the line, password and all.
fn parse(bytes: &[u8]) -> Result<Table> {
    let text = pinion_artifact::exact_text(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    toml::from_str(&text).map_err(|error| {
        let line = text[..error.span().map_or(0, |it| it.start)].matches('\n').count() + 1;
        Error::invalid(format!("line {line}: {}.", error.message()))
            .remedy("Write each line like listen = \"127.0.0.1:7460\".")
    })
}
