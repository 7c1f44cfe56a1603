//! The programs that desktop entries start.

use std::path::PathBuf;

use offhand_core::InstalledApp;

use crate::process;

/// What a desktop entry's own group says, if it starts one program directly and in no terminal.
fn parse(text: &str) -> Option<InstalledApp> {
    let group = text
        .lines()
        .map(str::trim)
        .skip_while(|line| *line != "[Desktop Entry]")
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    let value =
        |key: &str| group.clone().find_map(|line| Some(line.strip_prefix(key)?.trim_start().strip_prefix('=')?.trim()));
    let words = shlex::split(value("Exec")?)?;
    let (program, args) = words.split_first()?;
    // An entry such as `sh -c …` or `python3 app.py` does not make its first word a desktop app.
    let direct =
        args.iter().all(|arg| arg.starts_with(['%', '-'])) && !process::is_interpreter(process::file_name(program));
    let terminal = value("Categories").is_some_and(|all| all.split(';').any(|one| one == "TerminalEmulator"));
    let shown = ["Terminal", "Hidden", "NoDisplay"].iter().all(|key| value(key) != Some("true"));
    (direct && (shown || terminal)).then(|| InstalledApp { program: program.clone(), terminal })
}

pub(crate) fn all() -> Vec<InstalledApp> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let own = variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")? + "/.local/share"));
    let shared = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    let folders = own.iter().map(PathBuf::from).chain(std::env::split_paths(&shared));
    let files = folders
        .flat_map(|folder| std::fs::read_dir(folder.join("applications")))
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let entries = files.filter(|file| file.extension().is_some_and(|kind| kind == "desktop") && file.is_file());
    entries.filter_map(|file| parse(&std::fs::read_to_string(file).ok()?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_entry_that_starts_its_program_directly_counts() {
        let program = |lines: &str| {
            parse(&format!("[Desktop Entry]\n{lines}\n[Desktop Action x]\nExec=other\n")).map(|app| app.program)
        };
        assert_eq!(program("Exec = \"/opt/my app/erp\" --new %U").as_deref(), Some("/opt/my app/erp"));
        for lines in ["Exec=sh -c 'x'", "Exec=env A=1 app", "Exec=python3", "Exec=vim %F\nTerminal=true", "Name=none"] {
            assert_eq!(program(lines), None, "{lines}");
        }
    }
}
