//! The command line's manners.

use crate::desk::{Desk, Home, OFFHAND};

#[test]
fn bad_usage_is_an_error_like_any_other() {
    let home = Home::new();
    let output = home.output("clik Save");
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(said.starts_with("INVALID_ARGS retry=never: ") && said.lines().nth(1).unwrap().contains("click"), "{said}");
    assert!(output.stdout.is_empty());
    home.fails("click", "INVALID_ARGS never");
    home.fails("click Save --timeout soon", "INVALID_ARGS never");
    assert_eq!(home.output("windows").status.code(), Some(1));
}

#[test]
fn every_command_has_help_with_an_example() {
    let home = Home::new();
    let help = home.text("--help");
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names =
        listed.lines().filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let names: Vec<&str> = names.filter(|name| *name != "help").collect();
    assert!(names.len() > 20, "{help}");
    for name in names {
        assert!(home.text(&format!("{name} --help")).contains(&format!("\n  offhand {name}")), "{name}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let desk = Desk::private();
    for line in ["--help", "doctor", "doctor --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = desk.offhand(line).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

#[test]
fn what_cannot_be_launched_says_why() {
    let desk = Desk::private();
    desk.fails("launch no-such-program", "NOT_FOUND safe");
    desk.fails("launch false", "APP_ERROR unsafe");
    desk.fails("launch sleep --timeout 300ms -- 600", "TIMEOUT unsafe");
}

#[test]
fn the_binary_links_no_desktop_library() {
    let linked = Home::new().run(&format!("ldd {OFFHAND}"));
    let basic = |line: &&str| {
        ["linux-vdso", "libc.so", "libm.so", "libgcc_s", "ld-linux"].iter().any(|name| line.contains(name))
    };
    assert!(linked.lines().count() > 1 && linked.lines().all(|line| basic(&line)), "{linked}");
}
