//! The jobs, each as offhand's lines and as a person does it. Either way a click on Save follows.
//!
//! They run in this order in one app, and any of them may be left out. So a job that counts on a start value comes
//! before the others that use its control.

use serde_json::{Value, json};

use super::hand::{Done, Hand};

const GTK: &[&str] = &["gtk3", "gtk4", "adw"];
const GTK_4: &[&str] = &["gtk4", "adw"];
const QT: &[&str] = &["qt5", "qt6"];
pub const BROWSERS: &[&str] = &["web", "firefox"];

/// The signals that fire for each keystroke in a field.
const PER_KEY: &[&str] = &["changed", "textChanged", "textEdited", "editTextChanged", "input", "documentChanged"];

pub struct Job {
    pub name: &'static str,
    pub lines: Vec<&'static str>,
    pub by_hand: fn(&Hand) -> Done,
    /// Part of the model after the job, so that a real click that misses cannot pass.
    pub saved: Value,
    /// The toolkits that have no such control.
    pub absent_in: Vec<&'static str>,
    /// Whether the app does not take the value as it is, which offhand has to report.
    pub is_refused: bool,
    /// A control whose handler has to run before Save is clicked.
    pub committed_before_save: Option<&'static str>,
    /// The signals that count once, since they fire for each keystroke or step.
    repeating: Vec<&'static str>,
}

impl Job {
    fn new(name: &'static str, lines: &[&'static str], saved: Value, by_hand: fn(&Hand) -> Done) -> Self {
        Self {
            name,
            lines: lines.to_vec(),
            by_hand,
            saved,
            absent_in: Vec::new(),
            is_refused: false,
            committed_before_save: None,
            repeating: Vec::new(),
        }
    }

    fn absent_in(mut self, toolkits: &[&'static str]) -> Self {
        self.absent_in.extend(toolkits);
        self
    }

    fn refused(self) -> Self {
        Self { is_refused: true, ..self }
    }

    fn committing(self, control: &'static str) -> Self {
        Self { committed_before_save: Some(control), ..self }
    }

    fn repeating(mut self, signals: &[&'static str]) -> Self {
        self.repeating.extend(signals);
        self
    }

    pub fn repeats(&self, signal: &str) -> bool {
        self.repeating.contains(&signal)
    }
}

pub fn all(toolkit: &str) -> Vec<Job> {
    let typed = text_jobs(toolkit).into_iter().chain(value_jobs()).map(|job| job.repeating(PER_KEY));
    typed.chain(choice_jobs(toolkit)).chain(row_jobs()).chain(command_jobs()).collect()
}

fn text_jobs(toolkit: &str) -> Vec<Job> {
    // GTK 4 does not tell which button Enter would press.
    let submit =
        if GTK_4.contains(&toolkit) { "type Entered new --submit --confirm" } else { "type Entered new --submit" };
    vec![
        Job::new("Append", &["type Live er --append"], json!({"Live": "older"}), |hand| {
            hand.click("Live")?;
            hand.press("End")?;
            hand.write("er")
        }),
        Job::new(
            "Type over a selection",
            &["select Leaving --text l", "type Leaving d --insert"],
            json!({"Leaving": "odd"}),
            |hand| {
                hand.click("Leaving")?;
                hand.press("Home Right shift+Right")?;
                hand.write("d")
            },
        ),
        Job::new("Text taken on each change", &["type Live new"], json!({"Live": "new"}), |hand| {
            hand.replace("Live", "new")
        }),
        Job::new("Text taken on user edits", &["type Edited new"], json!({"Edited": "new"}), |hand| {
            hand.replace("Edited", "new")
        })
        .absent_in(&["swing"]),
        Job::new("Text taken on focus loss", &["type Leaving new"], json!({"Leaving": "new"}), |hand| {
            hand.replace("Leaving", "new")
        }),
        Job::new("Text taken on Enter", &[submit], json!({"Entered": "new"}), |hand| {
            hand.replace("Entered", "new")?;
            hand.press("Return")
        }),
        Job::new("Leave by the Tab key", &["type Leaving left", "key tab"], json!({"Leaving": "left"}), |hand| {
            hand.replace("Leaving", "left")?;
            hand.press("Tab")
        })
        .committing("Leaving"),
        Job::new("Refused text", &["type Refusing many"], json!({"Refusing": "42"}), |hand| {
            hand.replace("Refusing", "many")
        })
        .refused(),
        Job::new("Corrected text", &["type Correcting new"], json!({"Correcting": "NEW"}), |hand| {
            hand.replace("Correcting", "new")
        })
        .refused(),
        Job::new("Two lines", &["type Notes 'one\ntwo'"], json!({"Notes": "one\ntwo"}), |hand| {
            hand.click("Notes")?;
            hand.write("one")?;
            hand.press("Return")?;
            hand.write("two")
        }),
    ]
}

fn value_jobs() -> Vec<Job> {
    vec![
        Job::new("Masked field", &["type Masked 5551234"], json!({"Masked": "555-1234"}), |hand| {
            hand.click("Masked")?;
            hand.press("Home")?;
            hand.write("5551234")
        })
        .absent_in(GTK),
        Job::new("Formatted field", &["type Formatted 12.5"], json!({"Formatted": "12.50"}), |hand| {
            hand.replace("Formatted", "12.5")
        }),
        Job::new("Number", &["type Number 1234.5"], json!({"Number": 1234.5}), |hand| hand.replace("Number", "1234.5"))
            .repeating(&["valueChanged"]),
        Job::new("Date", &["type Date 2027-03-15"], json!({"Date": "2027-03-15"}), |hand| {
            hand.click_start("Date")?;
            if hand.is_in(BROWSERS) {
                return hand.write("03152027");
            }
            // Qt takes a date part by part, and moves on by itself.
            if hand.is_in(QT) {
                hand.press("Home shift+Right shift+Right shift+Right shift+Right")?;
                return hand.write("20270315");
            }
            hand.press("ctrl+a")?;
            hand.write("2027-03-15")
        })
        .repeating(&["dateChanged", "change"]),
        Job::new("Completer, typed whole", &["type Completer Bern"], json!({"Completer": "Bern"}), |hand| {
            suggest(hand, "Bern")?;
            // The drop-down would take the click on Save.
            hand.press("Escape")
        })
        .absent_in(&["swing"]),
        Job::new(
            "Completer, picked",
            &["type Completer Ber", "key down enter"],
            json!({"Completer": "Bergen"}),
            |hand| {
                suggest(hand, "Ber")?;
                hand.press("Down Return")
            },
        )
        .absent_in(&["swing"]),
        Job::new("Editable combo, typed", &["type Port Oslo"], json!({"Port": "Oslo"}), |hand| {
            hand.replace("Port", "Oslo")
        }),
        Job::new("Grid cell", &["type 'Parts > cell:B2' top"], json!({"Shelf Nut": "top"}), |hand| {
            hand.double_click("Shelf Nut")?;
            hand.press("ctrl+a")?;
            hand.write("top")?;
            hand.press("Return")
        }),
    ]
}

fn suggest(hand: &Hand, text: &str) -> Done {
    // A page's suggestions are no window, and are there at once.
    if hand.is_in(BROWSERS) {
        return hand.replace("Completer", text);
    }
    hand.open_popup(|| hand.replace("Completer", text))
}

fn choice_jobs(toolkit: &str) -> Vec<Job> {
    // GTK 4 tells the options of such a box only as the arrow keys step through them.
    let stepped: &[&str] = if GTK_4.contains(&toolkit) { &["changed"] } else { &[] };
    vec![
        Job::new("Combo", &["select Combo Norway"], json!({"Combo": "Norway"}), |hand| {
            // A page does not know where the browser shows the options.
            if hand.is_in(BROWSERS) {
                hand.open_popup(|| hand.click("Combo"))?;
                return hand.press("Down Down Return");
            }
            hand.click("Combo")?;
            hand.click("Norway")
        }),
        Job::new("Editable combo, picked", &["select Port Gdansk"], json!({"Port": "Gdansk"}), |hand| {
            hand.click_end("Port")?;
            hand.click("Gdansk")?;
            // The current GTK loses the first click after this drop-down.
            if hand.is_in(GTK_4) { hand.click("First") } else { Ok(()) }
        })
        .repeating(stepped),
        Job::new("Check box", &["check 'Gift wrap'"], json!({"Gift wrap": true}), |hand| hand.click_start("Gift wrap")),
        Job::new("Radio", &["check 'By sea'"], json!({"By air": false, "By sea": true}), |hand| {
            hand.click_start("By sea")
        }),
        Job::new("Switch", &["check Alerts"], json!({"Alerts": true}), |hand| hand.click("Alerts")),
        Job::new("Slider", &["type Level 14"], json!({"Level": 14}), |hand| {
            // The handle starts in the middle.
            hand.click("Level")?;
            hand.press("Right Right Right Right")
        })
        .repeating(&["change-value", "value-changed", "actionTriggered", "valueChanged", "stateChanged"])
        .repeating(&["input", "change"]),
        Job::new("Tab", &["click Advanced"], json!({"Tab": "Advanced"}), |hand| hand.click("Advanced")),
    ]
}

fn row_jobs() -> Vec<Job> {
    vec![
        Job::new("List row", &["select Names Cedar"], json!({"Names": "Cedar"}), |hand| hand.click("Cedar")),
        Job::new("List row out of view", &["select Names 'Name 50'"], json!({"Names": "Name 50"}), |hand| {
            hand.scroll_to("Names", "Name 50")?;
            hand.click("Name 50")
        }),
        Job::new("Tree row with children", &["click 'Places > Barn'"], json!({"Places": "Barn"}), |hand| {
            // In a page the row's area includes its children.
            if hand.is_in(BROWSERS) { hand.click_start("Barn") } else { hand.click("Barn") }
        }),
        Job::new("Tree row", &["select Places Stall"], json!({"Places": "Stall"}), |hand| hand.click("Stall")),
        Job::new("Check cell", &["check 'Parts > cell:C3'"], json!({"Packed Washer": true}), |hand| {
            // Qt has the tick at the cell's edge.
            if hand.is_in(QT) { hand.click_start("Packed Washer") } else { hand.click("Packed Washer") }
        }),
    ]
}

fn command_jobs() -> Vec<Job> {
    vec![
        Job::new("Menu item", &["menu 'File > Export'"], json!({"Export": 1}), |hand| {
            hand.click("File")?;
            hand.click("Export")
        }),
        Job::new("Check menu item", &["menu 'File > Autosave'"], json!({"Autosave": true}), |hand| {
            hand.click("File")?;
            hand.click("Autosave")
        }),
        Job::new("Tool button", &["click Refresh"], json!({"Refresh": 1}), |hand| hand.click("Refresh")),
        Job::new("Toggle tool button", &["click Grid"], json!({"Grid": true}), |hand| hand.click("Grid")),
    ]
}
