//! Works out 12 × 34 in GNOME Calculator, on a desktop that lasts as long as this program:
//!
//! ```sh
//! offhand desktop run -- cargo run --example calculator
//! ```

#![allow(clippy::print_stdout, reason = "an example shows its result")]

use offhand::commands::{Click, Launch, Quit, Read};
use offhand::{Client, Code};

fn main() -> offhand::Result<()> {
    let client = Client::new();
    let launched = client.call(&Launch::new("gnome-calculator", [""; 0]))?;
    for key in ["1", "2", "×", "3", "4", "="] {
        print!("{}", client.call(&Click::new(format!("button:{key}")))?);
    }
    // The calculator has two text boxes, and offhand never picks among several.
    let display = match client.call(&Read::new("textbox:")) {
        Err(error) if error.code == Code::Ambiguous => client.call(&Read::new("textbox:[1]"))?,
        reading => reading?,
    };
    println!("12 × 34 = {}", display.text);
    client.call(&Quit::new(launched.window.pid.to_string()))?;
    Ok(())
}
