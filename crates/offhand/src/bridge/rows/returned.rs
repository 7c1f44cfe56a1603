//! What a library says of a function that has ended.

use offhand_core::{Code, Error, escape};
use serde::Deserialize;
use serde_json::Value;

use crate::bridge::calls::parse;
use crate::commands::ran::RowRead;
use crate::flow::function::Returned;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Raised {
    /// The error of a call.
    Error(Error),
    /// The text of an assertion that has failed.
    Assertion(String),
    /// The type and text of anything else.
    Other(String),
}

#[derive(Deserialize)]
struct Told {
    raised: Option<Raised>,
    /// The file and line of the program from which that has come.
    place: Option<String>,
    /// Titles and texts.
    results: Vec<(String, String)>,
}

impl Raised {
    fn into_error(self, place: Option<&str>) -> Error {
        let mut error = match self {
            Self::Error(error) => error,
            Self::Assertion(text) => Error::new(Code::Mismatch, escape(&text), "see in the app why"),
            Self::Other(text) => Error::invalid(escape(&text), "mend the row or the function"),
        };
        if let Some(place) = place {
            error.message = format!("{}: {}", escape(place), error.message);
        }
        error
    }
}

pub(super) fn read(args: Value) -> Returned {
    match parse::<Told>(args) {
        Ok(Told { raised, place, results }) => Returned {
            error: raised.map(|raised| raised.into_error(place.as_deref())),
            results: results.into_iter().map(|(step, text)| RowRead { step, text }).collect(),
        },
        Err(error) => Returned { error: Some(error), ..Returned::default() },
    }
}
