//! Cuts a problem page into the sections that hold its cases.
//!
//! ```text
//! 0 1 1 0 …          read: the user's own, above all prose
//! Take this row:
//! 1 1 0 0 …          the page's talk: under prose, before the first sample
//! Sample Input
//! 0 0 1 1 …          read: a sample, in which all that is not data is refused
//! Sample Output
//! 3
//! My own tests
//! 1 0 0 1 …          read: any other case
//! Hint
//! 0 0 0 1 …          the page's talk, up to the next sample
//! ```

mod extent;
mod heading;
mod lines;
mod places;
mod sections;

pub use heading::first_word_byte;
pub use lines::SMALL_FILE;
pub use sections::Page;
