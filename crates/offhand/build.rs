//! Links the Linux executable at a fixed address. Moving it takes 43,000 relocations, which is a third of a short call.

fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|own| own == value);
    println!("cargo::rerun-if-changed=build.rs");
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && is("PROFILE", "release") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
