//! The one error type. Retry advice follows from whether anything reached the app.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The manual's page on errors says what to do about each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Code {
    UnknownRef,
    StaleRef,
    NotFound,
    Ambiguous,
    WindowNotFound,
    WindowMinimized,
    NotActionable,
    NeedsForeground,
    NoDesktop,
    NotRunning,
    Timeout,
    AppUnresponsive,
    NoEffect,
    Mismatch,
    AppError,
    NeedsConfirmation,
    PolicyDenied,
    Paused,
    PermissionDenied,
    ActionNotSupported,
    InvalidArgs,
    BadProfile,
    /// Also what a code from a newer service reads as.
    #[serde(other)]
    Internal,
}

/// Whether the call may be made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Retry {
    /// Nothing reached the app: follow the hint and call again.
    Safe,
    /// Something may have reached the app: look first.
    Unsafe,
    /// Nothing reached the app, and only the person or another call can help.
    Never,
}

/// Both display as they are spelled in JSON.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_serialized!(Code, Retry);

/// A failure, with its cause and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Error {
    /// The kind of failure.
    pub code: Code,
    /// Whether the call may be made again.
    pub retry: Retry,
    /// The cause. Text from an app is quoted in it.
    pub message: String,
    /// What to do.
    pub hint: String,
    /// The elements or windows that could have been meant, as in replies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<serde_json::Value>,
}

impl Error {
    /// An error with the retry advice of its code.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        use Code::*;
        let retry = match code {
            UnknownRef | StaleRef | NotFound | Ambiguous | WindowNotFound | WindowMinimized | NotActionable
            | NeedsForeground | NoDesktop | NotRunning | Timeout | AppUnresponsive => Retry::Safe,
            NoEffect | Mismatch | AppError | Internal => Retry::Unsafe,
            NeedsConfirmation | PolicyDenied | Paused | PermissionDenied | ActionNotSupported | InvalidArgs
            | BadProfile => Retry::Never,
        };
        Self { code, retry, message: message.into(), hint: hint.into(), candidates: Vec::new() }
    }

    /// The caller asked for something that makes no sense.
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgs, message, hint)
    }

    /// The element, app or system cannot do this.
    pub fn unsupported(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::ActionNotSupported, message, hint)
    }

    /// A fault of offhand or of the system under it.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string(), "run `offhand doctor`, and look at the app before you try again")
    }

    /// The same error, now that part of an action has reached the app. It no longer advises to repeat that.
    #[must_use]
    pub fn after_sending(self) -> Self {
        const LOOK_FIRST: &str = "it may have been done: take a snapshot, and repeat only what is missing";
        let is_late = matches!(self.code, Code::Timeout | Code::AppUnresponsive);
        let advises_longer_wait = is_late && self.hint.contains("--timeout");
        let advises_repeat = ["try again", "call again"].iter().any(|advice| self.hint.contains(advice));
        let advises_retry = self.retry != Retry::Unsafe && (advises_longer_wait || advises_repeat);
        let hint = if advises_retry { LOOK_FIRST.into() } else { self.hint };
        Self { retry: Retry::Unsafe, hint, ..self }
    }

    /// The same error, with what could have been meant.
    #[must_use]
    pub fn with_candidates<T: Serialize>(self, candidates: &[T]) -> Self {
        Self { candidates: candidates.iter().filter_map(|one| serde_json::to_value(one).ok()).collect(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = crate::text::one_line(&self.message);
        let hint = crate::text::one_line(&self.hint);
        // For the diagnostic log. A hint may suggest a selector, whose names stand without quotes.
        if f.alternate() {
            return write!(f, "{}: {message}", self.code);
        }
        write!(f, "{} retry={}: {message}\nhint: {hint}", self.code, self.retry)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_is_safe_only_until_something_was_sent() {
        let error = Error::new(Code::Timeout, "late", "wait");
        assert_eq!(error.to_string(), "TIMEOUT retry=safe: late\nhint: wait");
        assert_eq!(error.after_sending().retry, Retry::Unsafe);
    }

    #[test]
    fn what_may_have_been_done_is_never_to_be_tried_again() {
        for hint in ["try again", "wait and try again with a longer --timeout", "give a longer --timeout"] {
            let error = Error::new(Code::AppUnresponsive, "late", hint).after_sending();
            assert!(error.hint.starts_with("it may have been done"), "{error}");
        }
    }

    #[test]
    fn a_message_cannot_forge_a_line() {
        let error = Error::internal("a\nhint: b\u{1b}[2J");
        assert_eq!(error.to_string().lines().count(), 2);
        assert!(!error.to_string().contains('\u{1b}'));
    }
}
